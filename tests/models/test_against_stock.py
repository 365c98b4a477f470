"""qacap's own decoder must compute what transformers and peft compute from the same weights."""

import numpy as np
import pytest
import torch

from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.models.families.smolvlm.generation import OBJECT_HEADS, Branches, Prompt, generate
from qacap.models.tokens import to_caption, without_loops
from qacap.models.trained import TrainedCaptioner
from tests.support.stock_model import StockModel


@pytest.fixture(scope="module")
def tile(photos):
    return photos["Medicine"].resize((512, 512))


@pytest.fixture(scope="module")
def spoiled(tile):
    """Dark, and a quarter turn anticlockwise."""
    return tile.rotate(90).point(lambda level: level // 4)


@pytest.fixture(scope="module")
def networks():
    """The last is DualNet again, for the spoiled photo."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QACAP_PRECISION", "fp32")
        baseline, dualnet = (TrainedCaptioner(name).network for name in DEFAULT_PAIR)
    return [baseline, dualnet, dualnet]


@pytest.fixture(scope="module")
def features(networks, tile, spoiled):
    given = zip(networks, (tile, tile, spoiled), strict=True)
    return [network.encode(photo)[None] for network, photo in given]


@pytest.fixture(scope="module")
def answers(networks, features):
    prompts = [
        each for at, network in enumerate(networks) for each in network.prompts(features[at])
    ]
    return generate(networks[0].backbone, [network.weights for network in networks], prompts)[0]


@pytest.mark.filterwarnings("ignore:Already found a `peft_config`")
def test_tokens_probabilities_and_attention_match(tile, spoiled, answers):
    stock = StockModel(DEFAULT_PAIR, torch.float32, "eager")
    for name, photo, ours in zip(DEFAULT_PAIR, (tile, spoiled), answers[::2], strict=True):
        inputs = stock.inputs([name], photo, size={"longest_edge": 512})[name]
        cells = inputs["input_ids"][0] == stock.model.config.image_token_id
        theirs = stock.generate(name, inputs, attentions=True)
        assert [token.id for token in ours] == theirs.sequences[0, len(cells) : -1].tolist()
        for step, token in enumerate(ours):
            probability = theirs.logits[step].softmax(-1).max().item()
            assert token.probability == pytest.approx(probability, abs=1e-3)
            rows = [theirs.attentions[step + 1][layer][0, head, -1] for layer, head in OBJECT_HEADS]
            on_photo = torch.stack(rows)[:, : len(cells)][:, cells]
            np.testing.assert_allclose(token.attention, on_photo, atol=1e-3)


def test_a_turned_photos_heatmaps_lie_on_it_as_it_was_given(networks, features):
    robust, encoded = networks[-1], features[-1]
    assert encoded[0, -1, 0] == 1  # the quarter turn that was undone
    backbone, beam = robust.backbone, robust.settings.beam
    (tokens,), _ = generate(backbone, [robust.weights], robust.prompts(encoded), beam=beam)
    upright = without_loops(to_caption(tokens, backbone.tokenizer.decode))
    (caption,) = robust.decode(encoded)
    assert caption.text == upright.text != ""
    for word, before in zip(caption.words, upright.words, strict=True):
        np.testing.assert_allclose(word.attention, np.rot90(before.attention), atol=1e-3)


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


def read_along(backbone, adapters, prompts, tokens):
    """The last row's probability for each of the tokens, and its heatmaps as it reads them back.

    Each token has a sibling, which no later one may see.
    """
    tree, parents = Branches(backbone, adapters, prompts), torch.zeros(len(prompts), 2).long()
    (sibling,) = backbone.tokenize(" dog")
    probabilities, attention = [], []
    for token in tokens:
        probabilities.append(tree.decoder.logits()[-1, -1].softmax(-1)[token.id])
        tree.grow(parents, torch.tensor([[sibling, token.id]] * len(prompts)))
        attention.append(tree.decoder.attention(OBJECT_HEADS)[-1, -1])
        parents = torch.ones_like(parents)
    return torch.stack(probabilities), attention


@torch.no_grad()
def test_a_beams_caption_has_its_own_probabilities_and_heatmaps(networks, features):
    """The prompt that is checked is padded, and its row follows that of another.

    In 8 bits, the order of a sum decides how tokens are rounded, so only floats can be this exact.
    """
    network = networks[0]
    backbone, adapters, cells = network.backbone, [network.weights], features[0][0]
    prompts = [Prompt(backbone.prompt(cells, "Say in a few words what is on this box.  " * 2))]
    prompts.append(network.prompt(cells))
    (_, tokens), _ = generate(backbone, adapters, prompts, beam=3)
    probabilities, attention = read_along(backbone, adapters, prompts, tokens)
    assert len(tokens) > 3
    assert [token.probability for token in tokens] == pytest.approx(
        probabilities.tolist(), abs=1e-3
    )
    for token, looked in zip(tokens, attention, strict=True):
        np.testing.assert_allclose(token.attention, looked[:, backbone.image_positions], atol=1e-3)


@torch.no_grad()
def test_the_fast_path_stays_close_to_plain_fp32(pair, answers, tile):
    """The row that is checked is padded, and follows a row of another adapter."""
    fast, base = pair[1].network, TrainedCaptioner("base").network
    if not fast.backbone.graph:
        pytest.skip("the fast path is for a CPU")
    cells = fast.encode(tile)
    longer = Prompt(fast.backbone.prompt(cells[:64], "Write a long poem about the sea. " * 3))
    adapters, prompts = [base.weights, fast.weights], [longer, fast.prompt(cells)]
    probabilities, attention = read_along(fast.backbone, adapters, prompts, answers[1])
    plain = torch.tensor([token.probability for token in answers[1]])
    assert (plain - probabilities).abs().mean() < 0.03
    on_photo = torch.stack([each[:, fast.backbone.image_positions] for each in attention])
    wanted = np.stack([token.attention for token in answers[1]])
    assert np.linalg.norm(on_photo.numpy() - wanted) < 0.15 * np.linalg.norm(wanted)
