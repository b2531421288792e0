"""Encoders converted from checkpoints, and the multilingual one."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from brain.core.config import MULTILINGUAL_ENCODER, Config, EncoderConfig
from brain.core.errors import ModelError
from brain.models.encoder import OnnxEncoder
from brain.models.library import Library
from tests.support.checkpoints import WIDTH, tiny_bert

LANGUAGES = tomllib.loads(Path(__file__).with_name("languages.toml").read_text("utf-8"))


async def encode(library, model, texts):
    encoder = OnnxEncoder(EncoderConfig(model=model), library)
    try:
        return await encoder.encode(texts)
    finally:
        await encoder.close()


def offline_with(folder, files):
    for name, content in files.items():
        (folder / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "mine" / name).write_bytes(content)
    return Library(folder / "models", True, folder)


def test_multilingual_names_a_model():
    config = Config.model_validate({"models": {"encoder": {"model": " Multilingual"}}})
    assert config.models.encoder.model == MULTILINGUAL_ENCODER


@pytest.mark.parametrize("pooling", ["mean_tokens", "cls_token"])
async def test_a_checkpoint_folder_is_converted_offline_and_padding_changes_nothing(tmp_path, pooling):
    library = offline_with(tmp_path, tiny_bert(pooling))
    (alone,) = await encode(library, "mine", ["red green"])
    padded, other = await encode(library, "mine", ["red green", "blue " * 20])
    assert alone.shape == (WIDTH,) and alone @ padded > 0.999 and alone @ other < 0.95
    assert not list((tmp_path / "mine").rglob("*.onnx"))


async def test_a_checkpoint_cut_short_gets_a_sentence(tmp_path):
    files = tiny_bert()
    library = offline_with(tmp_path, files | {"model.safetensors": files["model.safetensors"][:-500]})
    with pytest.raises(ModelError, match="is damaged"):
        await encode(library, "mine", ["red"])
    assert library.find_encoder(EncoderConfig(model="mine")) is None


@pytest.mark.real_model
@pytest.mark.timeout(900)
async def test_a_converted_encoder_agrees_with_the_published_onnx_file(real_library, tmp_path):
    texts = [text for pair in LANGUAGES["english"] for text in pair]
    published = await encode(real_library, EncoderConfig().model, texts)
    converted = await encode(Library(tmp_path, False, tmp_path), "sentence-transformers/all-MiniLM-L6-v2", texts)
    assert (published * converted).sum(axis=1).min() > 0.97


@pytest.mark.real_model
@pytest.mark.timeout(900)
async def test_the_multilingual_encoder_finds_notes_within_a_language_and_across(real_library):
    texts = [text for pairs in LANGUAGES.values() for pair in pairs for text in pair]
    vectors = (await encode(real_library, "multilingual", texts)).reshape(len(LANGUAGES), 12, 2, -1)
    english_notes = vectors[0, :, 1]
    for language in vectors:
        for notes in (language[:, 1], english_notes):
            assert ((language[:, 0] @ notes.T).argmax(axis=1) == np.arange(12)).sum() >= 7  # by chance, one


@pytest.mark.real_model
@pytest.mark.timeout(900)
@pytest.mark.parametrize(("model", "across"), [(EncoderConfig().model, False), ("multilingual", True)])
async def test_a_chinese_question_finds_its_note_by_words_and_an_english_one_by_meaning(
    alone, real_library, model, across
):
    alone.encoder = OnnxEncoder(EncoderConfig(model=model), real_library)
    async with alone.assembled():
        for text in ("报销的截止日期是每月25号。", "午饭在三楼食堂。", "Database backups are kept for 45 days."):
            await alone.control.remember(text=text, scope="organisation")
        for question in ("报销截止日期是几号？", "数据库备份保留多久？"):
            await alone.control.ask(text=question)
    by_words, by_meaning = alone.model.prompts
    assert ("25号" in by_words, "食堂" in by_words + by_meaning, "45 days" in by_meaning) == (True, False, across)
