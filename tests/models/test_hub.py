"""`hf:` with the captioners that people try first, as tiny random models."""

import json
import shutil

import pytest
from PIL import Image
from safetensors.torch import load_file, save_file

from qacap import Caption, QacapError, Word
from qacap.models.external.hub import HubCaptioner
from qacap.models.huggingface.model import without_cut_ending
from qacap.models.loading import for_questions

INSTRUCTION = "Describe this image in one short sentence."
# What each model reads, less its image tokens: by default, and with the prompt "a photo of".
PROMPTS = {
    "vit-gpt2": (None, None),
    "blip": (None, "[CLS] a photo of [SEP]"),  # BLIP drops the last token itself
    "git": (None, "[CLS] a photo of"),
    "llava": (f"<s>USER: \n{INSTRUCTION} ASSISTANT:", "<s>USER: \na photo of ASSISTANT:"),
    "qwen2-vl": tuple(
        f"user\n<|vision_start|><|vision_end|>{text}assistant\n"
        for text in (INSTRUCTION, "a photo of")
    ),
    "paligemma": ("<s>caption en\n", "<s>a photo of\n"),
    "florence2": ("<s>What does the image describe?</s>", "<s>a photo of</s>"),
}


def load(folder, prompt=None):
    return HubCaptioner("mine", str(folder), prompt)


def text_given_to(captioner, photo):
    ids = captioner._model.inputs(photo).get("input_ids")
    if ids is None:
        return None
    text = captioner._model.tokenizer.decode(ids[0])
    return text.replace("<image>", "").replace("<|image_pad|>", "")


@pytest.fixture
def cat(photos):
    return photos["Cat"].resize((90, 60))


@pytest.mark.parametrize("kind", PROMPTS)
def test_it_captions_from_the_photo_with_its_usual_prompt(kind, tiny_model, cat):
    captioner = load(tiny_model(kind))
    assert text_given_to(captioner, cat) == PROMPTS[kind][0]
    caption, other = captioner.caption(cat), captioner.caption(Image.new("RGB", (60, 90), "blue"))
    assert [word.text for word in caption.words] == caption.text.split() != []
    assert all(0 <= word.confidence <= 1 for word in caption.words)
    assert caption != other


@pytest.mark.parametrize("kind", [kind for kind in PROMPTS if kind != "vit-gpt2"])
def test_a_users_prompt_reaches_the_model_and_its_fingerprint(kind, tiny_model, cat):
    usual, asked = load(tiny_model(kind)), load(tiny_model(kind), "a photo of")
    assert text_given_to(asked, cat) == PROMPTS[kind][1]
    assert asked.caption(cat) != usual.caption(cat)
    assert asked.fingerprint != usual.fingerprint


def test_a_phone_photo_does_not_become_thousands_of_tokens(tiny_model):
    inputs = load(tiny_model("qwen2-vl"))._model.inputs(Image.new("RGB", (4032, 3024)))
    assert inputs["image_grid_thw"].prod() // 4 == 32 * 24


def test_a_forced_start_token_does_not_lower_the_first_words_confidence(tiny_model, cat):
    model = load(tiny_model("florence2"))._model
    inputs, options = model.inputs(cat), {"output_logits": True, "return_dict_in_generate": True}
    start, first = model.module.generate(**inputs, max_new_tokens=3, **options).logits[:2]
    model.module.generation_config.sequence_bias = [[[1, int(first.argmax()), 2], 1e4]]
    assert start.softmax(-1)[0, 1] < 0.5
    (word,) = model.write_caption(inputs).words
    assert word.confidence == pytest.approx(first.float().softmax(-1).max().item())


def one_line_about(call):
    with pytest.raises(QacapError) as raised:
        call()
    (line,) = str(raised.value).splitlines()
    return line


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model_type": "gpt2"}, "it is a gpt2 model, which does not describe images."),
        (
            {"model_type": "moondream1", "auto_map": {"AutoConfig": "own.Config"}},
            "it needs code from its own repository",
        ),
    ],
)
def test_a_model_that_cannot_caption_says_why(config, cause, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text("raise SystemExit('This must not be run.')")
    assert one_line_about(lambda: load(tmp_path)).startswith(f"Cannot load mine: {cause}")


def test_a_missing_folder_is_not_looked_for_on_the_hub(tmp_path):
    assert "there is no folder" in one_line_about(lambda: load(tmp_path / "absent"))


def test_weights_under_other_names_are_refused_and_not_made_up(tiny_model, tmp_path):
    file = shutil.copytree(tiny_model("florence2"), tmp_path / "a@b") / "model.safetensors"
    save_file({f"old{at}": each.clone() for at, each in enumerate(load_file(file).values())}, file)
    assert "converted for transformers" in one_line_about(lambda: load(file.parent))


def test_a_prompt_or_photo_that_the_model_cannot_take_is_explained(tiny_model):
    assert "reads no prompt" in one_line_about(lambda: load(tiny_model("vit-gpt2"), "a photo of"))
    assert "only content" in one_line_about(lambda: load(tiny_model("florence2"), "<OCR> now"))
    qwen, sliver = load(tiny_model("qwen2-vl")), Image.new("RGB", (800, 2))
    assert one_line_about(lambda: qwen.caption(sliver)).startswith("mine failed: ")


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("A box. It says paracetamol 50", "A box."),
        ("A box of paracetamol 2.", "A box of paracetamol"),
    ],
)
def test_a_caption_that_ran_out_of_tokens_loses_its_unfinished_end(written, kept):
    caption = without_cut_ending(Caption(written, 0.5, tuple(map(Word, written.split()))))
    assert (caption.text, len(caption.words)) == (kept, len(kept.split()))


@pytest.mark.parametrize(("kind", "start"), [("llava", "Question: "), ("paligemma", "answer en ")])
def test_a_question_reaches_a_model_that_takes_one(kind, start, tiny_model, cat, monkeypatch):
    captioner, read = load(tiny_model(kind)), []
    model, write = captioner._model, captioner._model.write_caption
    monkeypatch.setattr(model, "write_caption", lambda given: read.append(given) or write(given))
    answer = captioner.ask(cat, "Is <image> Tibbles?")
    assert [word.text for word in answer.words] == answer.text.split() != []
    text = model.tokenizer.decode(read[0]["input_ids"][0])
    assert start in text
    assert "Tibbles?" in text
    assert text.count("<image>") == 4


def test_a_pure_captioner_refuses_a_question_before_its_weights_are_read(tiny_model, tmp_path):
    (shutil.copytree(tiny_model("blip"), tmp_path / "blip") / "model.safetensors").unlink()
    assert "cannot take questions" in one_line_about(lambda: for_questions(f"hf:{tmp_path}/blip"))
