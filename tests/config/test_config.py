import re

import pytest

from tfpcd.config import dump_config, load_config
from tfpcd.errors import UserError


def from_text(tmp_path, text, encoding="utf-8"):
    (tmp_path / "c.yaml").write_bytes(text.encode(encoding))
    return load_config(tmp_path / "c.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_configs_as_people_type_them(tmp_path, encoding):
    text = (
        "train:\r\n  learning_rate: 3e-4\r\n  epochs: '7'\r\nmodel:\r\ndata.path: café 1\r\noutput: 2024\r\n"
    )
    config = from_text(tmp_path, text, encoding)
    assert (config.train.learning_rate, config.train.epochs) == (3e-4, 7)
    assert (config.data.path, config.output) == ("café 1", "2024")


def test_overrides_win_and_may_be_text():
    overrides = {
        "train.epochs": "2",
        "model": {"decoder": {"hidden": "[4, 5]"}},
        "data.classes": "[bed, 03001627]",
    }
    config = load_config("noise_add_10k", overrides)
    assert (config.train.epochs, config.model.decoder.hidden, config.model.decoder.kind) == (
        2,
        [4, 5],
        "noise_add",
    )
    assert config.data.classes == ["bed", "03001627"]


def test_class_names_stay_as_typed(tmp_path):
    assert from_text(tmp_path, "data:\n  classes: [03001627, no, 1e3]").data.classes == [
        "03001627",
        "no",
        "1e3",
    ]


def test_a_dumped_config_loads_equal(tmp_path):
    config = load_config(
        "default", {"data.classes": ["null", "007"], "train.xla": False, "train.weight_decay": 1e-7}
    )
    assert from_text(tmp_path, dump_config(config)) == config


@pytest.mark.parametrize("name", ["decoders/mlp_2m", "mlp_2m", "configs/decoders/mlp_2m.yaml"])
def test_presets_are_found_from_any_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_config(name).model.decoder.kind == "mlp"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("train:\n  epoch: 3", "train.epoch is not a setting. Did you mean train.epochs?"),
        ("trian: {}", "trian is not a setting"),
        ("train:\n  epochs: 0", "train.epochs cannot be"),
        ("train:\n  epochs: 1.5", "train.epochs cannot be"),
        ("train:\n  epochs: true", "train.epochs cannot be"),
        ("train:\n  epochs:", "train.epochs has no value"),
        ("train:\n  learning_rate: .nan", "train.learning_rate cannot be"),
        ("train:\n  learning_rate: 0", "train.learning_rate must be above 0"),
        ("train:\n  epochs: 3\ntrain:\n  batch_size: 2", "train stands twice (line 3)"),
        ("model:\n  decoder:\n    kind: noiselearn", "model.decoder.kind cannot be"),
        ("model:\n  encoder:\n    kind: anchor", "model.encoder.latent must be"),
        ("data:\n  input_points: 5000", "cannot exceed data.num_points"),
        ("train:\n\tepochs: 3", "is not valid YAML"),
        ("seed: !!python/object/apply:os.getpid []", "is not valid YAML"),
        ("", "holds no settings"),
    ],
)
def test_mistakes_are_named(tmp_path, text, cause):
    with pytest.raises(UserError, match=re.escape(cause)):
        from_text(tmp_path, text)


def test_a_config_extends_another_and_no_file_stands_in_for_a_presets_parent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "default").write_text("seed: 5")
    config = from_text(tmp_path, "extends: quick\nmodel: {anchors: 16}")
    assert (config.seed, config.train.epochs, config.model.anchors) == (0, 5, 16)
    assert config.model.encoder.kind == "anchor"
    (tmp_path / "loop.yaml").write_text("extends: loop.yaml")
    with pytest.raises(UserError, match="circle"):
        load_config("loop.yaml")
