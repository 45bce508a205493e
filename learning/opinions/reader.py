"""Turns sentences into vectors from several layers of an encoder, whose top layers may be trained."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from learning.encoders import Encoder
from learning.errors import LearningError
from learning.opinions.data import Sentence
from learning.opinions.neural import mask_of
from learning.opinions.pieces import Pieces, split_words
from learning.progress import SILENT, Progress

# As shares of the encoder's depth. The middle layers know most about syntax, and the upper ones about meaning.
LAYERS = (1 / 2, 2 / 3, 5 / 6, 1)


class Encoded(NamedTuple):
    """All of a sentence that training cannot change."""

    pieces: Pieces
    words: Tensor  # words × layers × width, from the frozen encoder
    below: Tensor | None  # pieces × width: what the lowest tuned layer reads


class Reader(nn.Module):
    def __init__(self, encoder: Encoder, tuned_layers: int) -> None:
        super().__init__()
        if not 0 <= tuned_layers <= encoder.depth:
            raise LearningError(f'"{encoder.name}" has {encoder.depth} layers. Fine-tune from 0 to that many.')
        self.encoder, self.cut = encoder, encoder.depth - tuned_layers
        self.layers = sorted({max(1, round(share * encoder.depth)) for share in LAYERS})
        self.top = nn.ModuleList()
        if tuned_layers:
            self._copy_top()
        self.register_buffer("mean", torch.zeros(len(self.layers), encoder.width))
        self.register_buffer("spread", torch.ones(len(self.layers), encoder.width))

    def encode(self, sentences: Sequence[Sentence], progress: Progress = SILENT) -> list[Encoded]:
        split = split_words(self.encoder, [sentence.words for sentence in sentences])
        wanted = sorted({*self.layers, self.cut})
        states = dict(zip(wanted, self.encoder.states([each.ids for each in split], wanted, progress), strict=True))
        encoded = []
        for place, (sentence, pieces) in enumerate(zip(sentences, split, strict=True)):
            means = [pieces.word_means(states[layer][place], len(sentence.words)) for layer in self.layers]
            encoded.append(
                Encoded(pieces, torch.stack(means, 1).bfloat16(), states[self.cut][place] if self.top else None)
            )
        return encoded

    def standardise_by(self, encoded: Sequence[Encoded], sample: int = 1_000) -> None:
        """A few dimensions of such encoders are far larger than the rest, and would drown them."""
        words = torch.cat([each.words for each in encoded[:: 1 + len(encoded) // sample]]).float()
        self.mean.copy_(words.mean(0))
        self.spread.copy_(words.std(0, correction=0).clamp(min=1e-3))

    def forward(self, batch: Sequence[Encoded], *, tuned: bool) -> tuple[Tensor, Tensor]:
        """Sentences × words × layers × width, and the mask of real words."""
        vectors = pad_sequence([each.words for each in batch], batch_first=True)
        if tuned:
            states = self._run_top([each.below for each in batch])
            by_layer = list(vectors.unbind(2))
            for place, layer in enumerate(self.layers):
                if layer > self.cut:
                    rows = zip(batch, states[layer - self.cut - 1].unbind(), strict=True)
                    means = [each.pieces.word_means(row, len(each.words)) for each, row in rows]
                    by_layer[place] = pad_sequence(means, batch_first=True)
            vectors = torch.stack(by_layer, 2)
        return (vectors - self.mean) / self.spread, mask_of([len(each.words) for each in batch])

    def _run_top(self, below: Sequence[Tensor]) -> list[Tensor]:
        states = [pad_sequence(list(below), batch_first=True).float()]
        hidden = torch.where(mask_of(list(map(len, below))), 0.0, -1e4)[:, None, None, :]
        for layer in self.top:
            states.append(layer(states[-1], attention_mask=hidden))
        return states[1:]

    def _copy_top(self) -> None:
        """Architectures differ in how their layers are called, so the copy must prove that it gives the same."""
        model = self.encoder.model
        stacks = [
            part for part in model.modules() if isinstance(part, nn.ModuleList) and len(part) == self.encoder.depth
        ]
        with torch.no_grad():
            probe = self.encoder.inputs(self.encoder.tokenizer(["one two three"])["input_ids"])
            states = model(**probe, output_hidden_states=True).hidden_states
            try:
                self.top.extend(copy.deepcopy(stacks[0][self.cut :]).float())
                found = self._run_top(list(states[self.cut]))[-1]
                same = bool(torch.cosine_similarity(found, states[-1].float(), dim=-1).min() > 0.99)
            except IndexError, TypeError, RuntimeError:
                same = False
        if not same:
            raise LearningError(
                f'"{self.encoder.name}" can be used frozen only. To fine-tune, choose a BERT, RoBERTa or XLM-R model.'
            )
