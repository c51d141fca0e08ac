"""Train a model on Bank's string columns, and export it: bank_model.py BANK_CSV OUTPUT.pt2

BANK_CSV is bank-additional-full.csv, of the Bank Marketing data set (Moro, Rita and Cortez, 2014).
If that file is absent, generated rows stand in for it.
"""

import dataclasses
import random
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from strcol import StringColumn, Vocabulary

MAX_BYTES = 24
WIDTH = 4


class Model(nn.Module):
    """From a client's strings to the log-odds that they subscribe."""

    def __init__(self, columns: dict[str, StringColumn]) -> None:
        super().__init__()
        self.features = nn.ModuleDict()
        for name, column in columns.items():
            _, uniques, count = column.factorize()
            words = uniques[: int(count)]
            # Nulls and unseen values share one more row of the embedding, which stays zero.
            self.features[name] = nn.Sequential(
                Vocabulary(words, unknown=len(words)),
                nn.Embedding(len(words) + 1, WIDTH, padding_idx=len(words)),
            )
        self.head = nn.Linear(WIDTH * len(columns), 1)

    def forward(self, columns: dict[str, StringColumn]) -> Tensor:
        vectors = [embed(columns[name]) for name, embed in self.features.items()]
        return self.head(torch.cat(vectors, dim=1))[:, 0]


def read(path: Path) -> pa.Table:
    if path.exists():
        return pyarrow.csv.read_csv(path, parse_options=pyarrow.csv.ParseOptions(delimiter=";"))
    print(f"{path} is absent, so the rows are generated")
    rng = random.Random(0)
    names = ["job", "poutcome"]
    rows = {name: [f"{name} {rng.randrange(5)}" for _ in range(10_000)] for name in names}
    chances = [0.6 if outcome == "poutcome 0" else 0.1 for outcome in rows["poutcome"]]
    return pa.table(rows | {"y": ["yes" if rng.random() < p else "no" for p in chances]})


def uniform(column: StringColumn) -> StringColumn:
    """An exported program is fixed to a bound, and to having a mask. `select` always gives one."""
    column = dataclasses.replace(column, max_bytes=MAX_BYTES)
    return column.select(torch.ones_like(column.is_valid()))[0]


if len(sys.argv) != 3:
    sys.exit(__doc__)
table = read(Path(sys.argv[1]))
texts = [field.name for field in table.schema if field.type == pa.string()]
columns = {name: StringColumn.from_arrow(table[name]) for name in texts}
labels = (columns.pop("y") == "yes").float()

torch.manual_seed(0)
model, loss = Model(columns), nn.BCEWithLogitsLoss()
optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
held_out, training = torch.randperm(len(labels)).tensor_split([len(labels) // 5])
for _ in range(3):
    for rows in DataLoader(training, batch_size=512, shuffle=True):
        optimizer.zero_grad()
        loss(model({name: columns[name][rows] for name in columns}), labels[rows]).backward()
        optimizer.step()

example = {name: uniform(columns[name][held_out]) for name in columns}
free = [{0: torch.export.Dim.DYNAMIC}] * 3  # for offsets, data and mask
shapes = [dict.fromkeys(columns, free)]
torch.export.save(torch.export.export(model, (example,), dynamic_shapes=shapes), sys.argv[2])

program = torch.export.load(sys.argv[2]).module()
with torch.no_grad():
    guess = labels[training].mean().logit().expand(len(held_out))
    ours, baseline = (loss(scores, labels[held_out]) for scores in (program(example), guess))
    print(f"held-out loss {ours:.3f}, against {baseline:.3f} for a constant guess")
    clients = {name: [columns[name][0], "never seen", None] for name in columns}
    batch = {name: uniform(StringColumn.from_list(values)) for name, values in clients.items()}
    print("chances for a known, an unseen and a null client:", program(batch).sigmoid())
