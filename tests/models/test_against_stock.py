"""qacap's own decoder must compute what transformers and peft compute from the same weights."""

import numpy as np
import pytest
import torch

from qacap.models.families.smolvlm.generation import OBJECT_HEADS, generate
from qacap.models.trained import TrainedCaptioner
from qacap.photos.gain import brightened
from tests.support.stock_model import StockModel

NAMES = ["baseline", "dualnet"]


@pytest.fixture(scope="module")
def networks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QACAP_PRECISION", "fp32")
        return [TrainedCaptioner(name).network for name in NAMES]


@pytest.fixture(scope="module")
def tile(photos):
    return photos["Medicine"].resize((512, 512))


@pytest.fixture(scope="module")
def features(networks, tile):
    """One batch for each network, since each has its own vision encoder."""
    return [network.encode(tile)[None] for network in networks]


@pytest.fixture(scope="module")
def answers(networks, features):
    prompts = [
        each for at, network in enumerate(networks) for each in network.prompts(features[at])
    ]
    return generate(networks[0].backbone, [network.weights for network in networks], prompts)


@pytest.mark.filterwarnings("ignore:Already found a `peft_config`")
def test_tokens_probabilities_and_attention_match(networks, tile, answers):
    stock = StockModel(NAMES, torch.float32, "eager")
    for name, network, ours in zip(NAMES, networks, answers, strict=True):
        exposed = brightened(tile) if network.settings.brighten else tile
        inputs = stock.inputs(exposed, size={"longest_edge": 512})
        cells = inputs["input_ids"][0] == stock.model.config.image_token_id
        theirs = stock.generate(name, inputs, attentions=True)
        assert [token.id for token in ours] == theirs.sequences[0, len(cells) : -1].tolist()
        for step, token in enumerate(ours):
            probability = theirs.logits[step].softmax(-1).max().item()
            assert token.probability == pytest.approx(probability, abs=1e-3)
            rows = [theirs.attentions[step + 1][layer][0, head, -1] for layer, head in OBJECT_HEADS]
            on_photo = torch.stack(rows)[:, : len(cells)][:, cells]
            np.testing.assert_allclose(token.attention, on_photo, atol=1e-3)


@torch.no_grad()
def test_packed_training_sees_each_caption_as_decoding_does(networks, features, answers):
    network, tokens = networks[0], answers[0]
    text = network.backbone.tokenizer.decode([token.id for token in tokens])
    other_photo = torch.zeros_like(features[0])
    packed = network.predict(
        torch.cat([other_photo, features[0]]), [["A long caption, " * 9, "More."], ["A dog.", text]]
    )
    last = slice(-len(tokens) - 1, -1)
    assert packed.targets[last].tolist() == [token.id for token in tokens]
    probabilities = packed.logits[last].softmax(-1).max(-1).values.tolist()
    assert probabilities == pytest.approx([token.probability for token in tokens], abs=1e-3)


@torch.no_grad()
def test_the_tuned_path_stays_close_to_plain_fp32(networks, pair, features, answers, tile):
    tuned = pair[1].network
    text = tuned.backbone.tokenizer.decode([token.id for token in answers[1]])
    plain, fast = (
        network.predict(seen, [[text]]).logits.softmax(-1).max(-1).values
        for network, seen in ((networks[1], features[1]), (tuned, tuned.encode(tile)[None]))
    )
    assert (plain - fast).abs().mean() < 0.03
