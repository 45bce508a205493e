"""Fine-tuning a pretrained encoder, as the paper does. One head answers all the questions."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from agreement.tables import Floats, Ints
from learning.encoders import BATCH_PIECES, Encoder, fast_dtype, length_batches, load_pretrained
from learning.labels.base import Classifier, Learner, Question
from learning.labels.data import Options
from learning.labels.preprocessing import Preprocessor
from learning.opinions.neural import seeded
from learning.progress import Progress

MAX_PIECES = 128
WARM_UP = 0.06
MAX_GRADIENT = 1.0
FOLDER = "encoder"
NEVER = -1e4  # added to the logit of a class that training did not see


@dataclass
class TransformerClassifier(Classifier):
    options: Options
    encoder: Encoder
    network: Any
    sizes: Sequence[int]

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        latin = Preprocessor(self.options.steps, self.options.language).latin
        limit = min(MAX_PIECES, self.encoder.max_pieces)
        return self.encoder.tokenizer(list(map(latin, texts)), truncation=True, max_length=limit)["input_ids"]

    def logits(self, pieces: Sequence[Sequence[int]]) -> Sequence[Tensor]:
        with torch.autocast("cpu", torch.bfloat16, enabled=fast_dtype() == torch.bfloat16):
            logits = self.network(**self.encoder.inputs(pieces)).logits.float()
        return (logits + torch.tensor(self.network.config.class_offsets)).split(list(self.sizes), dim=1)

    def chances(self, texts: Sequence[str], progress: Progress) -> list[Floats]:
        pieces = self.pieces(texts)
        tables = [torch.empty(len(texts), size) for size in self.sizes]
        for batch in progress.over(list(length_batches(list(map(len, pieces)), BATCH_PIECES)), "Predicting"):
            with torch.no_grad():
                for table, logits in zip(tables, self.logits([pieces[row] for row in batch]), strict=True):
                    table[batch] = logits.softmax(dim=1)
        return [table.double().numpy() for table in tables]

    def write(self, folder: Path) -> None:
        self.network.save_pretrained(folder / FOLDER)
        self.encoder.tokenizer.save_pretrained(folder / FOLDER)


class TransformerLearner(Learner):
    def train(self, rows: Ints, documents: Ints, questions: Sequence[Question], progress: Progress) -> Classifier:
        options, sizes = self.options, [question.size for question in questions]
        progress(0, "Loading the encoder")
        encoder = Encoder(options.encoder)
        with seeded(options.seed):
            network = _network(options.encoder, num_labels=sum(sizes), ignore_mismatched_sizes=True)
            network.config.class_offsets = [
                0.0 if each in question.answers else NEVER for question in questions for each in range(question.size)
            ]
            classifier = TransformerClassifier(options, encoder, network, sizes)
            pieces = classifier.pieces([self.texts[row] for row in rows])
            with _embeddings_in_use(network, pieces) as embeddings:
                weights = [embeddings, *(each for each in network.parameters() if each.requires_grad)]
                _fine_tune(classifier, weights, pieces, [torch.tensor(each.answers) for each in questions], progress)
        return classifier

    @staticmethod
    def read(name: str, options: Options, sizes: Sequence[int], folder: Path) -> Classifier:
        stored = str((folder / FOLDER).resolve(strict=True))
        return TransformerClassifier(options, Encoder(stored), _network(stored, use_safetensors=True).eval(), sizes)


def _network(name: str, **options: Any) -> Any:
    return load_pretrained(transformers.AutoModelForSequenceClassification, name, dtype=torch.float32, **options)


def _fine_tune(
    classifier: TransformerClassifier,
    weights: list[Tensor],
    pieces: list[list[int]],
    answers: list[Tensor],
    progress: Progress,
) -> None:
    options, chance = classifier.options, random.Random(classifier.options.seed)
    optimiser = torch.optim.Adam(weights, lr=options.rate, fused=True)
    batches = [(epoch, batch) for epoch in range(options.epochs) for batch in _batches(pieces, options.batch, chance)]
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, round(WARM_UP * len(batches)), len(batches))
    classifier.network.train()
    for step, (epoch, batch) in enumerate(batches):
        progress(step / len(batches), f"Training, epoch {epoch + 1} of {options.epochs}")
        logits = classifier.logits([pieces[row] for row in batch])
        losses = [nn.functional.cross_entropy(each, gold[batch]) for each, gold in zip(logits, answers, strict=True)]
        torch.stack(losses).sum().backward()
        nn.utils.clip_grad_norm_(weights, MAX_GRADIENT)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    classifier.network.eval()


def _batches(pieces: list[list[int]], size: int, chance: random.Random) -> list[list[int]]:
    """Texts of about one length go together, which halves the work; the order of the batches is random."""
    order = sorted(range(len(pieces)), key=lambda row: len(pieces[row]) * chance.uniform(0.9, 1.1))
    batches = [order[first : first + size] for first in range(0, len(order), size)]
    chance.shuffle(batches)
    return batches


@contextmanager
def _embeddings_in_use(network: Any, pieces: list[list[int]]) -> Iterator[Tensor]:
    """Train only the rows of the pieces that occur. Adam would not move the others, which are half of all weights."""
    table = network.get_input_embeddings().requires_grad_(False)
    used = torch.tensor(sorted({piece for row in pieces for piece in row}))
    place = torch.zeros(len(table.weight), dtype=torch.long)  # padding is masked, so any row will do for it
    place[used] = torch.arange(len(used))
    rows = nn.Parameter(table.weight[used])
    with table.register_forward_hook(lambda _, inputs, __: nn.functional.embedding(place[inputs[0]], rows)):
        yield rows
    table.weight[used] = rows.detach()
