import pytest
import torch

from trainer.recipes.reference.task import focal_loss
from trainer.runs.history import history_of
from trainer.runs.loop import Task, fit
from trainer.runs.schedule import Schedule


class Line(Task):
    def __init__(self, fail_at=None, validation_losses=()):
        super().__init__()
        self.slope, self.fail_at, self.seen = torch.nn.Parameter(torch.zeros(())), fail_at, []
        self.validation_losses, self.slopes = iter(validation_losses), []

    def parameter_groups(self):
        return [{"params": [self.slope], "lr": 0.2, "weight_decay": 0}]

    def batch(self, step):
        if step == self.fail_at:
            raise OSError("the disk went away")
        self.seen.append(step)
        return torch.tensor(1.0 + step % 3)

    def loss(self, batch):
        return (self.slope * torch.nn.functional.dropout(batch, 0.2) - 2 * batch) ** 2

    def validate(self):
        self.slopes.append(self.slope.item())
        return {"validation_loss": next(self.validation_losses, 1.0)}


@pytest.mark.parametrize("rate", ["ramp", "restarts"])
def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, rate):
    unbroken, resumed = Line(), Line()
    schedule = Schedule(4, 15, accumulate=2, rate=rate, warm_up_epochs=1, restart_epochs=1, ema_decay=0.9)
    fit(unbroken, schedule, tmp_path / "unbroken")
    with pytest.raises(OSError, match="went away"):
        fit(Line(fail_at=35), schedule, tmp_path / "broken" / "main")
    fit(resumed, schedule, tmp_path / "broken" / "main")
    assert resumed.seen[-30:] == list(range(30, 60)) and len(resumed.seen) < 60
    assert resumed.slope.item() == pytest.approx(unbroken.slope.item()) == pytest.approx(1.6, abs=0.5)
    assert history_of(tmp_path / "broken")["step"].tolist() == list(range(32))


def test_the_rate_warms_up_and_restarts(tmp_path):
    fit(Line(), Schedule(5, 4, rate="restarts", warm_up_epochs=1, restart_epochs=2), tmp_path / "main")
    rates = history_of(tmp_path)["learning_rate"].tolist()
    assert [rates[step] for step in (0, 4, 8, 12)] == pytest.approx([0.02, 0.2, 0.1, 0.2], abs=1e-3)


def test_a_stalled_run_slows_then_stops_and_keeps_its_best_epoch(tmp_path):
    task = Line(validation_losses=[0.9, 0.5])
    fit(task, Schedule(30, 1, rate="plateau", monitor="validation_loss", patience=6), tmp_path / "main")
    assert len(task.slopes) == 8 and task.slope.item() == task.slopes[1]
    assert history_of(tmp_path)["learning_rate"].iloc[-1] == pytest.approx(0.1)


def test_focal_loss_is_cross_entropy_that_spares_easy_examples_and_skips_unknown_ones():
    logits, targets = torch.tensor([3.0, -1.0, 5.0]), torch.tensor([1.0, 0.3, torch.nan])
    plain = torch.nn.functional.binary_cross_entropy_with_logits(logits[:2], targets[:2])
    assert focal_loss(logits, targets, 0, 0, (1, 1)) == pytest.approx(plain.item())
    easy = focal_loss(logits[:1], targets[:1], 0, 0, (1, 1)) * torch.sigmoid(-logits[0]) ** 2
    assert focal_loss(logits[:1], targets[:1], 2, 0, (1, 3)) == pytest.approx(3 * easy.item(), rel=1e-4)
