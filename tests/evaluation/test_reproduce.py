from dataclasses import replace

from click.testing import CliRunner

from qacap.evaluation.results import Results
from qacap.training.loop import Trainer
from scripts.reproduction import paper


def test_every_aoanet_table_is_built_from_a_vizwiz_folder_and_resumes(
    captioned_folder, data_folder, tiny_aoanet, tmp_path, monkeypatch
):
    monkeypatch.setattr("qacap.metrics.intervals.RESAMPLES", 100)
    small = replace(paper.QUICK, curve_photos=2, severities=(1,))
    monkeypatch.setattr(paper, "QUICK", small)
    tables = ["headline", "curves", "ablation", "lambda", "systems", "real", "camera"]
    line = f"--data {captioned_folder} --pretrain {data_folder} --recipe {tiny_aoanet}"
    line += f" --quick --output {tmp_path / 'out'} --only " + " --only ".join(tables)

    first = CliRunner().invoke(paper.main, line.split(), catch_exceptions=False)
    assert first.exit_code == 0
    headline, curves, ablation, lambdas, systems, real, camera = (
        Results.read(*(tmp_path / "out").glob(f"*[0-9]-{name}.json")) for name in tables
    )
    assert len({run.hash for runs in camera.systems.values() for run in runs}) == 15
    assert camera.systems["Augmented"][0].hash != ablation.systems["Augmented"][0].hash
    assert [len({run.hash for run in runs}) for runs in headline.systems.values()] == [3, 3]
    assert len({each.noise for each in curves.slices}) == 10
    assert list(ablation.systems) == ["Original", "Augmented", "Latent", "Logit", "Label"]
    assert len({runs[0].hash for runs in systems.systems.values()}) == 7
    # With no test captions, lambda is chosen on two val photos and reported on the other three.
    assert (lambdas.slices[0].photos, real.slices[0].photos) == (2, 3)

    monkeypatch.delattr(Trainer, "fit")
    again = CliRunner().invoke(paper.main, line.split(), catch_exceptions=False)
    assert again.stdout == first.stdout
