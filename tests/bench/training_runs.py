"""Runs `lede train`, and reads the model that it writes."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from harness import BINARY, pb
from training_split import Matrix

HEADER_BYTES = 32


@dataclass(frozen=True)
class Run:
    # A TrainedModel whose ids are whole numbers.
    model: Any
    read_seconds: float
    fit_seconds: float

    def users(self, count: int) -> Matrix:
        """A row for each id: 1, and then the vector."""
        table = np.ones((count, 1 + self.model.width), np.float32)
        table[:, 1:] = self.model.reader_prior.intercept
        ids = np.array(self.model.user_ids, int)
        table[ids, 1:] = np.reshape(self.model.user_vectors, (len(ids), -1))
        return table

    def items(self, count: int, topics: dict[int, set[str]] | None = None) -> Matrix:
        """A row for each id: the bias, and then the vector, from the topics if it has none."""
        prior = self.model.item_prior
        table = np.tile(np.array(prior.intercept, np.float32), (count, 1))
        weights = np.reshape(prior.weights, (-1, table.shape[1]))
        places = {column.name: place for place, column in enumerate(prior.columns)}
        for item, names in (topics or {}).items():
            if known := [places[name] for name in names if name in places]:
                table[item] += weights[known].sum(axis=0) / len(known) ** 0.5
        ids = np.array(self.model.item_ids, int)
        table[ids] = np.reshape(self.model.item_vectors, (len(ids), -1))
        return table


def train(method: str, events: Path, *flags: str, prefix: tuple[str, ...] = ()) -> Run:
    path = events.with_suffix(".model")
    command = [*prefix, str(BINARY), "train", method, str(events), f"-o{path}", "--json", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    run = json.loads(done.stdout)["run"]
    model = pb.TrainedModel.FromString(path.read_bytes()[HEADER_BYTES:])
    return Run(model, run["read_seconds"], run["fit_seconds"])
