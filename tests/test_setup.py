"""`setup.sh`, in a copy of the checkout, with fakes for pip and the driver."""

import pytest
from script_tools import Checkout, values


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.mark.parametrize("changed", ["pyproject.toml", "constraints.txt"])
def test_setup_installs_once_and_again_when_the_requirements_change(checkout, changed):
    checkout.run("setup.sh")
    assert checkout.calls("venv") == [["venv", str(checkout.root / ".venv")]]
    assert values(checkout.calls("pip")[0], "--constraint") == ["constraints.txt"]
    checkout.run("setup.sh")
    assert not checkout.calls()
    with (checkout.root / changed).open("a") as file:
        file.write("# changed\n")
    checkout.run("setup.sh")
    assert [call[0] for call in checkout.calls()] == ["pip"]


@pytest.mark.parametrize("step", ["venv", "--editable", "paddlepaddle-gpu=="])
def test_an_unfinished_installation_is_redone(checkout, step):
    checkout.run("setup.sh", succeeds=False, FAIL_ON=step, CUDA="12.6")
    checkout.run("setup.sh", CUDA="12.6")
    assert checkout.paddle_builds() == ["paddlepaddle-gpu"]


def test_a_failed_change_of_build_does_not_pass_for_the_old_installation(checkout):
    checkout.run("setup.sh")
    checkout.run("setup.sh", succeeds=False, FAIL_ON="paddlepaddle-gpu==", CUDA="12.6")
    checkout.run("setup.sh", DIALOGUE_PADDLE="cpu", CUDA="12.6")
    assert checkout.paddle_builds() == ["paddlepaddle"]


@pytest.mark.parametrize(
    ("cuda", "build"),
    [("11.8", "cu118"), ("12.4", "cu118"), ("12.6", "cu126"), ("12.9", "cu129"), ("13.0", "cu129")],
)
def test_the_driver_chooses_the_gpu_build(checkout, cuda, build):
    checkout.run("setup.sh", CUDA=cuda)
    assert values(checkout.calls("pip")[-1], "--index-url")[0].endswith(f"/stable/{build}/")
    assert checkout.paddle_builds() == ["paddlepaddle-gpu"]


def installed_build(checkout):
    return values(checkout.calls("pip")[-1], "--index-url")[0].split("/")[-2]


@pytest.mark.parametrize(
    ("cards", "cuda", "build"),
    [
        ("6.1", "12.6", "cu118"),
        ("7.0", "13.0", "cu118"),
        ("7.5", "13.0", "cu129"),
        ("9.0", "12.2", "cu126"),
        ("9.0", "13.0", "cu126"),
        ("12.0", "12.8", "cu129"),
        ("8.6 7.0", "12.9", "cu118"),
        ("[N/A]", "12.6", "cu126"),
    ],
)
def test_the_card_chooses_the_gpu_build_before_the_driver(checkout, cards, cuda, build):
    checkout.run("setup.sh", CARDS=cards, CUDA=cuda)
    assert installed_build(checkout) == build


def test_cards_that_need_different_builds_must_be_chosen_between(checkout):
    machine = {"CARDS": "7.0 9.0", "CUDA": "12.6"}
    assert "CUDA_VISIBLE_DEVICES" in checkout.run("setup.sh", succeeds=False, **machine).stderr
    assert not checkout.calls()
    checkout.run("setup.sh", CUDA_VISIBLE_DEVICES="1", **machine)
    assert installed_build(checkout) == "cu126"


@pytest.mark.parametrize(
    ("machine", "cause"),
    [({"CARDS": "9.0", "CUDA": "11.8"}, "CUDA 12.0 or later"), ({}, "version mismatch")],
)
def test_a_card_that_its_driver_cannot_serve_is_not_passed_over_in_silence(
    checkout, machine, cause
):
    assert cause in checkout.run("setup.sh", **machine).stderr
    assert checkout.paddle_builds() == ["paddlepaddle"]


@pytest.mark.parametrize(
    ("fault", "cause", "cure"),
    [
        ({"DEVICE": "cpu"}, "finds no GPU", "--gpus all"),
        ({"PRODUCT": "0"}, "came out wrong", "another of cu118"),
        ({"PRODUCT": "fail('frame ' * 500 + 'no kernel image')"}, "no kernel", "another of cu118"),
        ({"PRODUCT": "crash('Unsupported GPU architecture')"}, "architecture", "another of cu118"),
        ({"PRODUCT": "fail('CUDA driver version is insufficient')"}, "insufficient", "update the"),
        ({"PRODUCT": "fail('Out of memory error on GPU 0')"}, "Out of memory", "fills the card"),
        ({"PRODUCT": "fail('libcublas.so is not configured')"}, "libcublas", "LD_LIBRARY_PATH"),
    ],
)
def test_setup_is_not_done_until_the_gpu_multiplies(checkout, fault, cause, cure):
    said = checkout.run("setup.sh", succeeds=False, CUDA="12.6", **fault).stderr
    *_, error, mend, way_out = said.splitlines()
    assert cause in error and cure in mend and "DIALOGUE_PADDLE=cpu" in way_out


def test_the_gpu_is_checked_at_every_start_with_no_new_installation(checkout):
    assert "two matrices on gpu:0" in checkout.run("setup.sh", CUDA="12.6").stderr
    checkout.run("train_duconv.sh", succeeds=False, CUDA="12.6", DEVICE="cpu")
    assert checkout.calls() == [["gpu-check"]]


@pytest.mark.parametrize("hidden", ["", "-1"])
def test_hiding_the_gpu_keeps_its_build_and_skips_the_check(checkout, hidden):
    machine = {"CARDS": "7.0", "CUDA": "12.6"}
    checkout.run("setup.sh", **machine)
    assert "hides" in checkout.run("setup.sh", CUDA_VISIBLE_DEVICES=hidden, **machine).stderr
    assert not checkout.calls()


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ("MINGW64_NT-10.0 x86_64", "WSL 2"),
        ("Darwin x86_64", "Intel Macs"),
        ("Linux aarch64", "ARM"),
    ],
)
def test_an_unsupported_system_gets_one_message(checkout, system, message):
    checkout.fake("uname", f"echo {system}")
    (line,) = checkout.run("train_duconv.sh", succeeds=False).stderr.splitlines()
    assert message in line
    assert not checkout.calls()


def test_an_old_driver_gets_the_cpu_build_in_place_of_the_gpu_one(checkout):
    checkout.run("setup.sh", CUDA="12.6")
    assert "will use the CPU" in checkout.run("setup.sh", CUDA="11.4").stderr
    assert checkout.paddle_builds() == ["paddlepaddle"]


def test_the_environment_can_be_elsewhere_but_not_among_other_files(checkout):
    checkout.run("setup.sh", DIALOGUE_VENV="my env")
    assert (checkout.cwd / "my env/pyvenv.cfg").exists()
    assert not (checkout.root / ".venv").exists()
    checkout.corpus()
    result = checkout.run("setup.sh", succeeds=False, DIALOGUE_VENV="my data")
    assert "other than a Python environment" in result.stderr
    assert not checkout.calls()


def test_setup_says_which_python_it_needs(checkout):
    for name in ("python3.11", "python3.12", "python3", "python"):
        checkout.fake(name, "exit 1")
    assert "3.11 or 3.12 is needed" in checkout.run("setup.sh", succeeds=False).stderr
    assert not (checkout.root / ".venv").exists()
