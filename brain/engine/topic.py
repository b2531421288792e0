"""Tells a question about the world, which a model may answer by itself, from one about the company."""

import re

import numpy as np

from brain.models.encoder import Encoder, Vectors

_OURS = re.compile(r"\b(?:we|our|ours|us|the (?:team|office|company)|my (?:team|manager|boss))\b", re.IGNORECASE)
_NEIGHBOURS = 3
_MARGIN = 0.03  # doubt means the company: "I found nothing" does less harm than an invention

_COMPANY = """Who owns this service? | Who is on call this week? | Who is the head of finance? | Who approves expenses?
Who should I ask about the contract? | Who is the CEO? | Who leads the project? | When is the next release?
When is the offsite? | When is payday? | What time is standup? | When does the certificate expire?
What is the deadline for the report? | When did the new hire start? | Where is the runbook?
Where are the backups kept? | Which floor is the meeting room on? | Where do visitors park?
What is the wifi password? | What is the door code? | What is the budget for this quarter?
What is the holiday policy? | How many days of leave do employees get? | How much was revenue last month?
How many customers signed up? | Which vendor was chosen? | Which database does the app use in production?
What port does the staging server run on? | What version is deployed? | What was decided in the meeting?
What is the status of the migration? | Why was the launch delayed? | Did the deploy go out? | Is the VPN down?
How do I get access to the dashboard? | How do I file an expense claim? | What did Alex say about the plan?
What is the project's codename? | What is the support phone number? | How long are logs retained?"""
_WORLD = """What is the capital of Peru? | What is the largest ocean? | How tall is Mount Everest?
Which river flows through Egypt? | What language is spoken in Brazil? | Who wrote Pride and Prejudice?
Who painted the Mona Lisa? | Who invented the telephone? | Who was the first person on the Moon?
When did the Second World War end? | In what year did the Roman Empire fall? | Why is the sky blue?
How do vaccines work? | What is photosynthesis? | Which planet is closest to the Sun?
At what temperature does water boil? | What is the chemical symbol for iron? | How many legs does a spider have?
What is 12 times 14? | What is 15 percent of 80? | How many minutes are in a day?
How many kilometres are in a mile? | What does the word ephemeral mean? | What is a synonym for happy?
How do you say thank you in Spanish? | What does HTML stand for? | What is the difference between TCP and UDP?
Explain how recursion works. | What is a hash table? | How do I sort a list in Python?
How do I undo a commit in git? | What does a SQL join do? | What does HTTP status 404 mean?
What is machine learning? | What is compound interest? | What is inflation in economics?
How do I cook rice? | What are some tips for sleeping better? | What makes a good presentation?
What are the rules of chess?"""


class Topics:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._examples: list[Vectors] = []

    async def is_general(self, question: str) -> bool:
        if _OURS.search(question):
            return False
        if not self._examples:
            self._examples = [await self._encoder.encode(re.split(r" \| |\n", kind)) for kind in (_COMPANY, _WORLD)]
        vector = (await self._encoder.encode([question]))[0]
        company, world = (np.sort(examples @ vector)[-_NEIGHBOURS:].mean() for examples in self._examples)
        return bool(world > company + _MARGIN)
