import csv
import json
import subprocess
import sys

import pytest

from tfpcd import UserError, api
from tfpcd.config import Config
from tfpcd.runs.checkpoint import Checkpoint, Progress, write_checkpoint
from tfpcd.runs.folder import Run
from tfpcd.sweeps.grids import Trial, expand, load_sweep
from tfpcd.sweeps.published import Published
from tfpcd.sweeps.records import write_manifest
from tfpcd.tables import escape

FORMULA = '=HYPERLINK("a","b")|$\\x$'


def fake_run(path, chamfer, seed=0, latent=64, classes=(FORMULA,)):
    config = Config(seed=seed)
    config.model.encoder.latent = latent
    run = Run(path, config, 3, "data")
    run.create()
    history = [{"epoch": e, "train_loss": 1.0, "validation_loss": chamfer / e} for e in (1, 2)]
    write_checkpoint(run.checkpoint, Checkpoint(Progress(history=history)))
    scores = {"shapes": 10, "chamfer": chamfer, "std_chamfer": 0.004, "accuracy": 0.5}
    rows = [{"class": name, **scores} for name in classes]
    run.results.write_text(json.dumps({"classes": rows, **scores, "parameters": latent * 100}))
    return run


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))


def test_seeds_are_averaged_names_stay_text_and_tensorflow_stays_out(tmp_path):
    fake_run(tmp_path / "a0", 0.004)
    fake_run(tmp_path / "a1", 0.010, seed=1)
    fake_run(tmp_path / "@b$\\x$", 0.002, latent=128)
    fake_run(tmp_path / "c", 0.002, latent=32).results.unlink()
    code = "import sys, tfpcd.cli.main as m; sys.exit(m.main() or 'tensorflow' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, "report", tmp_path], check=True)

    folder = tmp_path / "report"
    single, pair = read_csv(folder / "summary.csv")
    assert (single["condition"], single["chamfer_ci95"]) == ("'@b$\\x$", "")
    assert (pair["runs"], pair["chamfer"]) == (2, pytest.approx(0.007))
    assert pair["chamfer_ci95"] == pytest.approx(12.7062 * 0.003)
    _, pooled = read_csv(folder / "classes.csv")
    assert (pooled["test_class"], pooled["std_chamfer"]) == (f"'{FORMULA}", pytest.approx(0.005))
    losses = [row["validation_loss"] for row in read_csv(folder / "curves.csv")]
    assert losses == pytest.approx([0.002, 0.001, 0.007, 0.0035])
    text = (folder / "report.md").read_text()
    assert '| =HYPERLINK("a","b")\\|\\$\\\\x\\$ | 2.000 ± 4.000 | 7.000 ± 5.000 |' in text
    assert "| c | It has not finished training. |" in text
    assert (folder / "trend.png").exists() and (folder / "curves.png").exists()
    with pytest.raises(UserError, match="exists already"):
        api.report([tmp_path])


def test_runs_of_one_class_share_a_column_until_they_are_tested_on_others(tmp_path):
    for name, own, other in (("a", 0.001, 0.008), ("b", 0.002, 0.009)):
        fake_run(tmp_path / name, own, classes=[name])
        rows = [{"class": c, "shapes": 1, "chamfer": own if c == name else other} for c in "ab"]
        (tmp_path / name / "evaluations").mkdir()
        (tmp_path / name / "evaluations" / "cross.json").write_text(json.dumps({"classes": rows}))
    runs = [{"name": name, "labels": {"class": name}, "error": None} for name in "abc"]
    (tmp_path / "sweep.json").write_text(json.dumps({"format_version": 1, "report": {}, "runs": runs}))
    assert api.report([tmp_path])["unfinished"] == 1
    text = (tmp_path / "report" / "report.md").read_text()
    assert "| test class | score |\n| --- | --- |\n| a | 1.000 ± 4.000 |\n| b | 2.000 ± 4.000 |" in text
    assert "| test class | trained on a | trained on b |" in text
    assert "| a | 1.000 | 9.000 |\n| b | 8.000 | 2.000 |" in text


@pytest.mark.parametrize(("spread", "is_clear"), [(1e-5, True), (1e-3, False)])
def test_a_report_has_its_command_its_data_the_papers_figures_and_only_clear_winners(
    spread, is_clear, tmp_path
):
    runs = []
    for decoder, chamfer in (("MLP", 0.007), ("NoiseLearn", 0.006)):
        for seed, sign in enumerate((-1, 1)):
            fake_run(tmp_path / f"{decoder}{seed}", chamfer + sign * spread, seed, classes=["bed"])
            runs.append(Trial(f"{decoder}{seed}", {"size": "2m", "decoder": decoder}, Config(), {}, True))
    write_manifest(tmp_path, load_sweep("learning_curves"), runs, {}, "tfpcd sweep --config=learning_curves")
    api.report([tmp_path])
    text = (tmp_path / "report" / "report.md").read_text()
    assert (
        "    tfpcd sweep --config=learning_curves" in text and "| generated shapes | all | data | 4 |" in text
    )
    assert "| the paper's Chamfer ×10³ |" in text and "| 6.51 |" in text and "| 5.42 |" in text
    assert text.count("**") == (4 if is_clear else 0) and text.count("**6.000") == 2 * is_clear


@pytest.mark.parametrize(
    ("name", "measure", "place", "figure"),
    [
        ("conditions", "chamfer", {}, 1.414),
        ("cross_class", "chamfer", {"test_class": "table"}, 4.883),
        ("multi_class", "chamfer", {"test_class": "chair"}, 1.807),
        ("alpha", "coverage", {}, 83.05),
    ],
)
def test_a_shipped_sweeps_labels_lead_to_the_papers_figure(name, measure, place, figure):
    sweep = load_sweep(name, short=True)
    paper = Published.of(sweep.paper)
    assert figure in [paper.figure(measure, trial.labels | place) for trial in expand(sweep)]


def test_markup_in_a_name_is_escaped():
    assert escape("<b>_a_ night_stand\n[x](y)") == r"\<b\>\_a\_ night_stand \[x\](y)"


def test_what_is_not_a_finished_run_is_named(tmp_path):
    with pytest.raises(UserError, match="missing is not a run folder"):
        api.report([tmp_path / "missing"])
    fake_run(tmp_path / "a", 1.0).results.write_text("{")
    with pytest.raises(UserError, match="no finished run.*results.json is damaged"):
        api.report([tmp_path / "a"])
