"""One small story that the usher's tests share."""

from usher.topics import Topic

HERE, THERE = Topic(-1001234567890, 1), Topic(-1001234567890, 7)

CONTEXT = "Staging deploys go through the canary pipeline"
QUESTION = "How do staging deploys work?"
REPLY = "Deploy to staging with the canary pipeline."
CORRECTION = "I already told you that staging deploys use the canary pipeline"
