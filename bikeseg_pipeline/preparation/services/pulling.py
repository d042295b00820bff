"""Many requests to one service, which give up early on a service that is down or slow."""

import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from bikeseg_pipeline.preparation.services.client import ServiceDown, ServiceError

SECONDS_PER_RUN = 30
FAILURES_IN_A_ROW = 5

Question = TypeVar("Question")
Answer = TypeVar("Answer")


def ask_each(
    questions: Iterable[Question], ask: Callable[[Question], Answer]
) -> tuple[dict[Question, Answer], dict[Question, str]]:
    """The answers, and the reason for each question that has none."""
    answers, reasons = {}, {}
    deadline, failures, given_up = time.monotonic() + SECONDS_PER_RUN, 0, None
    for question in questions:
        if not given_up and time.monotonic() > deadline:
            given_up = f"a run gives it {SECONDS_PER_RUN} s, and the next run goes on from there"
        if given_up:
            reasons[question] = given_up
            continue
        try:
            answers[question], failures = ask(question), 0
        except ServiceError as error:
            reasons[question], failures = str(error), failures + 1
            if isinstance(error, ServiceDown) or failures == FAILURES_IN_A_ROW:
                given_up = str(error)
    return answers, reasons
