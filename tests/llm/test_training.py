import pytest
import torch

from ehrlens.llm import training


def fitted(checkpoint, stop_at=None):
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(2, 8), torch.nn.Dropout(0.1), torch.nn.Linear(8, 1))
    batches, steps = list(torch.randn(100, 16, 2)), []

    def loss_of(batch):
        if len(steps) == stop_at:
            raise KeyboardInterrupt
        loss = (network(batch).float().squeeze() - batch.sum(1)).square().mean()
        steps.append(loss.item())
        return loss

    training.train(network, batches, loss_of, learning_rate=0.03, checkpoint=checkpoint)
    return torch.cat([parameter.flatten() for parameter in network.parameters()]), steps


def test_an_interrupted_run_ends_where_a_whole_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    whole, losses = fitted(tmp_path / "whole")
    assert sum(losses[-10:]) < sum(losses[:10]) / 5
    with pytest.raises(KeyboardInterrupt):
        fitted(tmp_path / "cut", stop_at=40)
    resumed, rest = fitted(tmp_path / "cut")
    assert rest == losses[40:]
    assert torch.equal(resumed, whole)


def test_a_damaged_checkpoint_starts_again(tmp_path):
    (tmp_path / "checkpoint").write_bytes(b"cut off")
    assert len(fitted(tmp_path / "checkpoint")[1]) == 100


def test_the_weights_with_the_lowest_dev_loss_are_kept(tmp_path):
    network, seen, losses = torch.nn.Linear(1, 1), [], iter([3.0, 1.0, 2.0, 4.0])

    def dev_loss():
        seen.append(network.weight.item())
        return next(losses)

    batches = [torch.ones(1)] * 8
    training.train(
        network,
        batches,
        lambda batch: network(batch).sum(),
        learning_rate=0.1,
        checkpoint=tmp_path / "c",
        dev_loss=dev_loss,
    )
    assert network.weight.item() == seen[1] != seen[3]
