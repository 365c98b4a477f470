"""Tiny random copies of popular captioners, built from their real config and processor classes."""

import json
import string
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

_SENTENCES = [
    "Describe this image in one short sentence. caption en What does the image describe?",
    "Tibbles waits for supper. Elevenses are served. USER: ASSISTANT: user assistant a photo of",
]
_LAYERS = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "initializer_range": 0.3,  # large, so that the photo makes a clear difference
}
_VISION = _LAYERS | {"image_size": 32, "patch_size": 16}
_SQUARE = {"height": 32, "width": 32}
_PARTS = (
    "{% for part in messages[0]['content'] %}"
    "{% if part['type'] == 'image' %}IMAGE{% else %}{{ part['text'] }}{% endif %}{% endfor %}"
)


def _tokenizer(opens: bool = False, **special: str) -> Any:
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    tokens = ["<pad>", "<s>", "</s>", *special.values()]
    trainer = trainers.BpeTrainer(special_tokens=tokens, show_progress=False)
    core.train_from_iterator([*_SENTENCES, *string.ascii_letters, "\n"], trainer)
    if opens:
        core.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    names = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>"}
    return hf.TokenizersBackend(tokenizer_object=core, extra_special_tokens=special, **names)


def _bert_tokenizer() -> Any:
    words = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", *_SENTENCES[1].lower().split()]
    return hf.BertTokenizer(vocab={word: at for at, word in enumerate(dict.fromkeys(words))})


def _text(tokenizer: Any, **more: Any) -> dict[str, Any]:
    ids = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    return _LAYERS | ids | {"vocab_size": len(tokenizer)} | more


def _vit_gpt2(folder: Path) -> Any:
    """It has no combined processor, and its image settings are in the form of 2022."""
    (tokenizer := _tokenizer()).save_pretrained(folder)
    settings = {"feature_extractor_type": "ViTFeatureExtractor", "size": 32, "do_resize": True}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings), encoding="utf-8")
    return hf.VisionEncoderDecoderConfig.from_encoder_decoder_configs(
        hf.ViTConfig(**_VISION),
        hf.GPT2Config(**_text(tokenizer)),
        decoder_start_token_id=1,
        pad_token_id=0,
    )


def _blip(folder: Path) -> Any:
    tokenizer = _bert_tokenizer()
    hf.BlipProcessor(hf.BlipImageProcessorPil(size=_SQUARE), tokenizer).save_pretrained(folder)
    return hf.BlipConfig(text_config=_text(tokenizer, sep_token_id=2), vision_config=_VISION)


def _git(folder: Path) -> Any:
    tokenizer, images = _bert_tokenizer(), hf.CLIPImageProcessorPil(size=32, crop_size=32)
    hf.GitProcessor(images, tokenizer).save_pretrained(folder)
    return hf.GitConfig(vision_config=_VISION, **_text(tokenizer))


def _llava(folder: Path) -> Any:
    tokenizer = _tokenizer(opens=True, image_token="<image>")
    hf.LlavaProcessor(
        hf.CLIPImageProcessorPil(size=32, crop_size=32),
        tokenizer,
        patch_size=16,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template="USER: " + _PARTS.replace("IMAGE", "<image>\n") + " ASSISTANT:",
    ).save_pretrained(folder)
    return hf.LlavaConfig(
        vision_config=hf.CLIPVisionConfig(**_VISION),
        text_config=hf.LlamaConfig(**_text(tokenizer)),
        image_token_index=tokenizer.image_token_id,
    )


def _qwen2_vl(folder: Path) -> Any:
    """Its processor has a part for videos, which cannot be built without torchvision."""
    names = ("image_pad", "video_pad", "vision_start", "vision_end")
    special = {f"{name.removesuffix('_pad')}_token": f"<|{name}|>" for name in names}
    tokenizer = _tokenizer(opens=False, **special)
    tokenizer.save_pretrained(folder)
    image = "<|vision_start|><|image_pad|><|vision_end|>"
    files = {
        "chat_template": {
            "chat_template": f"user\n{_PARTS.replace('IMAGE', image)}\nassistant\n\n"
        },
        "preprocessor_config": {
            "image_processor_type": "Qwen2VLImageProcessor",
            "processor_class": "Qwen2VLProcessor",
            "min_pixels": 3136,
            "max_pixels": 12845056,
        },
    }
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content), encoding="utf-8")
    rope = {"rope_type": "default", "mrope_section": [2, 3, 3]}
    return hf.Qwen2VLConfig(
        text_config=_text(tokenizer, num_key_value_heads=2, rope_parameters=rope),
        vision_config={"depth": 1, "embed_dim": 16, "hidden_size": 32, "num_heads": 2},
        image_token_id=3,
        video_token_id=4,
        vision_start_token_id=5,
        vision_end_token_id=6,
    )


def _paligemma(folder: Path) -> Any:
    tokenizer = _tokenizer(image_token="<image>")
    images = hf.SiglipImageProcessorPil(size=_SQUARE, image_seq_length=4)
    hf.PaliGemmaProcessor(images, tokenizer).save_pretrained(folder)
    text = _text(tokenizer, model_type="gemma", num_key_value_heads=1, head_dim=16)
    return hf.PaliGemmaConfig(
        vision_config=_VISION | {"vision_use_head": False},
        text_config=text,
        image_token_index=tokenizer.image_token_id,
        vocab_size=len(tokenizer),
        projection_dim=32,
        hidden_size=32,
        tie_word_embeddings=False,  # tied and random, it only repeats its prompt's last token
    )


def _florence2(folder: Path) -> Any:
    tokenizer = _tokenizer(image_token="<image>")
    images = hf.CLIPImageProcessorPil(size=_SQUARE, do_center_crop=False, image_seq_length=2)
    hf.Florence2Processor(images, tokenizer).save_pretrained(folder)
    halves = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    bart = {f"{half}_{k}": v for half in ("encoder", "decoder") for k, v in halves.items()}
    stages = {"depths": 1, "embed_dim": 8, "num_heads": 2, "num_groups": 2}
    return hf.Florence2Config(
        text_config=hf.BartConfig(
            vocab_size=len(tokenizer), d_model=32, pad_token_id=0, init_std=0.3, **bart
        ),
        vision_config={name: [size] * 4 for name, size in stages.items()} | {"projection_dim": 32},
        image_token_id=tokenizer.image_token_id,
    )


BUILDERS: dict[str, Callable[[Path], Any]] = {
    "vit-gpt2": _vit_gpt2,
    "blip": _blip,
    "git": _git,
    "llava": _llava,
    "qwen2-vl": _qwen2_vl,
    "paligemma": _paligemma,
    "florence2": _florence2,
}


def save_tiny_model(kind: str, parent: Path) -> Path:
    """Save a model of this kind in a folder of `parent`, unless it is already there."""
    folder = parent / kind
    if not (folder / "config.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(0)
        model = hf.AutoModelForImageTextToText.from_config(BUILDERS[kind](folder))
        if kind == "florence2":
            model.generation_config.forced_bos_token_id = 1  # as the published model has it
        model.save_pretrained(folder)
    return folder
