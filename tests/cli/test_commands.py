import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image
from safetensors.torch import load_file

import qacap
from qacap.cli import main
from qacap.data.photo import FLAWS
from qacap.training.stage import SavedProgress

QACAP = Path(sys.executable).with_name("qacap")


@pytest.fixture
def run(tmp_path, monkeypatch, photos):
    monkeypatch.chdir(tmp_path)
    photos["Cat"].save("cat.png")
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_help_does_not_import_torch_or_gradio():
    program = "import sys, qacap.cli; print({'torch', 'gradio', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_a_command_that_needs_no_model_imports_none(tmp_path):
    (tmp_path / "a.csv").write_text("image,rater,caption\n1,a,A cat\n1,b,A dog\n2,a,A\n2,b,A")
    (tmp_path / "b.csv").write_text("image,caption\n1,A cat\n2,A cup")
    (tmp_path / "a.md").write_text("![A cat](a.png)")
    program = """import sys, qacap.cli, PIL.Image
PIL.Image.new("RGB", (8, 8)).save("a.png")
for line in (
    "score --references a.csv --predictions b.csv",
    "agreement a.csv --item image --rater rater --value caption",
    "noise a.png --kind shake --output b.png",
    "alt a.md",
):
    qacap.cli.main(line.split(), standalone_mode=False)
sys.exit(" ".join({"torch", "transformers", "onnxruntime", "gradio"} & set(sys.modules)) or 0)"""
    ran = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert ran.returncode == 0, ran.stderr


def test_noise_writes_what_the_function_returns(run):
    result = run("noise cat.png --kind Motion-Blur --severity 0.5 --seed 4 --output new/out.PNG")
    assert "motion-blur, severity 0.50" in result.stdout
    expected = qacap.add_noise("cat.png", "motion-blur", severity=0.5, seed=4)
    assert Image.open("new/out.PNG").tobytes() == expected.tobytes()


def test_a_batch_goes_on_past_bad_files_in_input_order(run, photos):
    Path("album").mkdir()
    Path("nothing").mkdir()
    photos["Coffee"].save("album/b.HEIC")
    for name in ("a.jpg", "._b.jpg", "notes.txt"):
        Path("album", name).touch()
    result = run("caption gone.jpg album nothing --json")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.exit_code == 1
    assert [(line["image"], line.get("model") or line["error"]) for line in lines] == [
        ("gone.jpg", "The file does not exist."),
        (str(Path("album/a.jpg")), "The file is empty."),
        (str(Path("album/b.HEIC")), "baseline"),
        (str(Path("album/b.HEIC")), "dualnet"),
        ("nothing", "The folder has no photos in it."),
    ]
    assert "cup" in lines[3]["text"]
    assert all(0 < word["confidence"] <= 1 for word in lines[3]["words"])
    assert lines[3]["confidence"] != lines[3]["raw_confidence"]
    assert "cup" in lines[3]["message"]
    assert lines[3]["flaws"].keys() == set(FLAWS)


def test_caption_with_noise_agrees_with_python(run, checked_pair):
    result = run("caption cat.png --model dualnet --noise rotate --severity 1 --seed 2")
    expected = checked_pair[1].caption(qacap.add_noise("cat.png", "rotate", 1, 2))
    assert result.exit_code == 0
    said = [f"{expected.confidence:.0%}", expected.text, expected.verdict, expected.message]
    assert result.stdout.rstrip("\n").split("\t") == ["cat.png", "dualnet", *said]


def test_read_prints_all_the_text_and_json_gives_the_reason(run, photos):
    photos["Bleach"].save("label.png")
    _, *text = run("caption label.png --model aoanet --read").stdout.splitlines()
    assert [line for line in text if line][:2] == ["BLEACH", "Do not drink"]
    answer = json.loads(run("caption label.png --model aoanet --json").stdout)
    assert answer["reading"]["text"].splitlines() == text
    assert answer["reason"].endswith(".")


def test_the_operators_thresholds_decide_the_verdict(run, monkeypatch):
    def verdict(options):
        return json.loads(run(f"caption cat.png --model aoanet --json {options}").stdout)["verdict"]

    assert verdict("--show-from 0") == verdict("--error-rate 1") == "show"
    assert verdict("--withhold-below 0 --show-from 1") == "hedge"
    monkeypatch.setenv("QACAP_WITHHOLD_BELOW", "1")
    assert verdict("") == "withhold"


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("caption cat.png --model best", 2, "Choose from aoanet, aoanet-dualnet, base, baseline"),
        ("caption cat.png --severity 0.5", 2, "needs --noise"),
        ("caption cat.png --noise dark --severity nan", 2, "from 0 to 1"),
        ("caption cat.png --error-rate 0.1 --show-from 0.9", 2, "not both"),
        ("caption cat.png --withhold-below 0.9 --show-from 0.2", 2, "cannot be above"),
        ("caption cat.png --error-rate nan", 2, "error rate"),
        ("calibrate base --data .", 2, "no checkpoint"),
        ("calibrate aoanet --data . --output .", 1, "other files"),
        ("noise cat.png --kind sleet --output o.png", 2, "motion-blur"),
        ("noise cat.png --kind dark --output o.txt", 2, "image suffix"),
        ("noise cat.png --kind dark --output cat.png", 2, "replace the original"),
        ("noise cat.png --kind dark --output cat.png/o.png", 1, "cat.png"),
        ("noise gone.png --kind dark --output o.png", 1, "does not exist"),
        ("train gone.toml", 2, "Cannot read gone.toml"),
        ("train cat.png", 2, "not UTF-8"),
        ("serve --results .", 1, "no result files"),
        ("serve --db cat.png", 1, "not a database"),
    ],
)
def test_wrong_calls_and_bad_input(run, line, status, cause):
    result = run(line)
    assert (result.exit_code, result.stdout) == (status, "")
    assert cause in result.stderr


def test_with_no_model_and_no_network_the_message_says_what_to_fetch(run, tmp_path):
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    result = subprocess.run(
        [QACAP, "caption", "cat.png"], env=offline, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "hf download HuggingFaceTB/SmolVLM-500M-Instruct" in result.stderr
    assert "Traceback" not in result.stderr


def test_training_offline_resumes_after_a_kill_to_the_same_weights(run, data_folder):
    qacap.load("aoanet").caption("cat.png")  # downloads the base model
    Path("tiny.toml").write_text(
        'family = "aoanet"\naugment = true\nconsistency = "label"\nepochs = 30\nbatch_size = 1\n'
        "[network]\nwidth = 16\nlayers = 1\nmin_count = 1"
    )
    line = f"train tiny.toml --data {data_folder}"
    with subprocess.Popen([QACAP, *line.split()], env=os.environ | {"HF_HUB_OFFLINE": "1"}) as cut:
        while not Path("runs/tiny/progress.safetensors").exists():
            assert cut.poll() is None
            time.sleep(0.02)
        cut.kill()
    resumed = run(line)
    assert "Resuming after step 1 of 60" in resumed.stderr
    assert resumed.stdout.strip() == str(Path("runs/tiny"))
    assert run(f"{line} --output whole").exit_code == 0
    assert qacap.load("runs/tiny").fingerprint == qacap.load("whole").fingerprint


def test_smolvlm_training_changes_every_weight_and_resumes_to_the_same(
    run, data_folder, monkeypatch
):
    Path("tiny.toml").write_text(
        'augment = true\nconsistency = "distillation"\nmax_photos = 1\nepochs = 2\n'
        "[network]\nfirst_layer = 30"
    )
    line = f"train tiny.toml --data {data_folder}"
    assert run(f"{line} --output whole").exit_code == 0
    assert all(weight.any() for weight in load_file("whole/weights.safetensors").values())

    save = SavedProgress.save

    def save_and_die(progress, step):
        save(progress, step)
        raise KeyboardInterrupt

    # The test above kills a real process. This one would take a minute to load its model again.
    with monkeypatch.context() as patch:
        patch.setattr(SavedProgress, "save", save_and_die)
        assert run(line).exit_code == 1
    assert "Resuming after step 1 of 2" in run(line).stderr
    cut, whole = (Path(each, "weights.safetensors").read_bytes() for each in ("runs/tiny", "whole"))
    assert cut == whole
