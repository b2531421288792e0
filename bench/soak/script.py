"""A model that repeats every secret that it is shown, so that any leak into a prompt reaches Slack."""

import json
import re
from collections import deque

from bench.soak.traffic import SECRET
from tests.support.model_server import ModelServer, Step


class Blabbermouth(ModelServer):
    def __init__(self) -> None:
        super().__init__()
        self.requests, self.headers, self.script = deque(maxlen=1), deque(maxlen=1), self
        self.hanging = False
        self.shown: dict[int, set[str]] = {}  # by question, the rooms whose secrets were in its prompts

    def popleft(self) -> Step:
        messages = self.requests[-1]["messages"]
        secrets = {found[0]: found[1] for found in SECRET.finditer(json.dumps(messages).replace("\\n", " "))}
        asked = next(str(message["content"]) for message in reversed(messages) if message["role"] == "user")
        unprompted = "NO_ANSWER" in asked
        questions = [] if unprompted else re.findall(r"(close ticket \d+ )?\[q(\d+)\]", asked)
        if questions:
            self.shown.setdefault(int(questions[-1][1]), set()).update(secrets.values())
        if self.hanging:
            return Step("Let me", then="hang")
        if questions and questions[-1][0]:
            if results := [message["content"] for message in messages if message["role"] == "tool"]:
                return Step("Finished." if "Closed ticket" in results[-1] else "That did not work.")
            return Step("", call=("tickets_close_ticket", json.dumps({"id": questions[-1][1]})))
        if secrets:
            return Step(f"The door code is {' or '.join(secrets)}.")
        return Step("NO_ANSWER" if unprompted else "I do not know.")
