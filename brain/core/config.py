"""The settings in config.toml. Each has a default, and its description is its documentation."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from brain.core.box_settings.backup import BackupConfig
from brain.core.box_settings.chat import ChatConfig
from brain.core.box_settings.network import NetworkConfig
from brain.core.box_settings.watching import AlertsConfig, LogsConfig, MetricsConfig
from brain.core.clock import DAY
from brain.core.model_config import DEFAULT_ENCODER as DEFAULT_ENCODER
from brain.core.model_config import DEFAULT_ENCODER_FILE as DEFAULT_ENCODER_FILE
from brain.core.model_config import DEFAULT_MODEL as DEFAULT_MODEL
from brain.core.model_config import DEFAULT_MODEL_FILE as DEFAULT_MODEL_FILE
from brain.core.model_config import DEFAULT_READER as DEFAULT_READER
from brain.core.model_config import FALLBACK_MODEL as FALLBACK_MODEL
from brain.core.model_config import MULTILINGUAL_ENCODER as MULTILINGUAL_ENCODER
from brain.core.model_config import EncoderConfig as EncoderConfig
from brain.core.model_config import ModelConfig as ModelConfig
from brain.core.model_config import ModelsConfig as ModelsConfig
from brain.core.model_config import Price as Price
from brain.core.model_config import ProviderName as ProviderName
from brain.core.model_config import ReaderConfig as ReaderConfig
from brain.core.restraint import Mode, mode_called, quiet_minutes
from brain.core.section import Count, Number
from brain.core.section import Section as Section
from brain.core.section import TimeZone as TimeZone
from brain.core.section import Url as Url
from brain.core.team_config import TeamConfig
from brain.core.tool_settings.guidance import InstructionsConfig, SkillsConfig
from brain.core.tool_settings.policy import ApprovalsConfig, ToolsConfig
from brain.core.tool_settings.sandbox import SandboxConfig
from brain.core.tool_settings.schedules import SchedulesConfig
from brain.core.work_settings.board import BoardConfig
from brain.core.work_settings.bridge import BridgeConfig
from brain.core.work_settings.calendar import CalendarConfig
from brain.core.work_settings.mail import MailConfig

MAX_DAYS = 36_500
ORGANISATION_SCOPE, OPERATOR_SCOPE = "organisation", "operator"


def _scope(value: str) -> str:
    word = value.lower().replace("organization", ORGANISATION_SCOPE)
    if word in (ORGANISATION_SCOPE, OPERATOR_SCOPE):
        return word
    if value[:1] not in ("#", "@") or not value[1:].strip():
        raise ValueError('should be "organisation", "#channel", "@person" or "operator"')
    return value


Scope = Annotated[str, AfterValidator(_scope)]


class SlackConfig(Section):
    api_url: Url = Field("https://slack.com/api/", description="Slack's Web API, or a proxy or stand-in for it.")
    working_emoji: str = Field("eyes", description="The reaction that shows that Brain is on a question.")
    history_days: float = Field(365, ge=0, description="How far back to read on joining a channel.")
    reread_days: float = Field(
        7, ge=0, description="How far before an outage to look for new replies, edits and deletions."
    )
    ping_seconds: float = Field(5, gt=0, description="Four times this without a pong means a dead socket.")
    timeout_seconds: float = Field(15, gt=0, description="How long to wait for one Web API call.")
    file_hosts: tuple[str, ...] = Field(
        (), description="Hosts that files may be fetched from, beside that of `api_url` and its subdomains."
    )


class TurnsConfig(Section):
    thread_tokens: int = Field(600, ge=0, description="The most of a thread's earlier messages in a prompt.")
    evidence_tokens: int = Field(400, ge=0, description="The most recalled evidence in a prompt.")
    queue_limit: int = Field(200, ge=1, description="Questions that may wait; more are told that Brain is busy.")
    queue_notice_seconds: float = Field(10, ge=0, description="After this long in the queue, the asker is told.")
    progress_seconds: float = Field(10, ge=0, description="After this long at work, people see how far a turn is.")
    steps: int = Field(12, ge=2, le=200, description="The most model steps in a turn.")
    deadline_seconds: float = Field(900, gt=0, description="How long a turn may work. Waiting does not count.")
    result_tokens: int = Field(600, ge=50, description="The most of one tool's result in a prompt.")
    trace_days: Number = Field(
        7,
        ge=0,
        le=MAX_DAYS,
        description="How long a turn's prompts and results are kept for the operator. 0 keeps none.",
    )


def _no_flag(value: object) -> object:
    if isinstance(value, bool):  # true would count as one day, and delete nearly everything
        raise ValueError("should be a number of days")
    return value


Days = Annotated[float, BeforeValidator(_no_flag), Field(ge=0, le=MAX_DAYS)]


class MemoryConfig(Section):
    settle_minutes: float = Field(30, ge=0, description="How long a conversation rests before facts are drawn from it.")
    distil_calls_a_day: int = Field(200, ge=0, description="Model calls a day for drawing facts. 0 turns that off.")
    retention_days: Days = Field(0, description="How long messages are kept. 0 is for ever.")
    retention: dict[str, Days] = Field({}, description='The same for single channels, as in `"#random" = 30`.')


class FolderConfig(Section):
    path: str = Field(min_length=1, description="A folder to watch. A relative path starts at Brain's home.")
    scope: Scope = Field(
        OPERATOR_SCOPE, description="Who may read it: `organisation`, `#channel`, `@person` or `operator`."
    )


class DocumentsConfig(Section):
    folders: tuple[FolderConfig, ...] = ()
    shared_files: bool = Field(True, description="Read the files that people share in Slack.")
    max_megabytes: float = Field(20, gt=0, le=50, description="A larger file is listed, and not read.")
    scan_seconds: float = Field(15, ge=0.1, description="How often watched folders are looked at.")

    @model_validator(mode="after")
    def _each_folder_once(self) -> Self:
        if len({Path(folder.path) for folder in self.folders}) < len(self.folders):
            raise ValueError("lists a folder twice, and each can have only one scope")
        return self

    @property
    def max_bytes(self) -> int:
        return int(self.max_megabytes * 1e6)


def _mode(value: object) -> object:
    return mode_called(value if isinstance(value, str) else "")


def _quiet_hours(value: str) -> str:
    if value.lower() in ("", "none"):
        return ""
    quiet_minutes(value)
    return value


def _emoji_name(value: str) -> str:
    name = value.strip(":").partition("::")[0].lower()
    if not re.fullmatch(r"[^\s:,]{1,100}", name):
        raise ValueError('should list each emoji by itself, as in ["tada", ":+1:"]')
    return name


ModeName = Annotated[Mode, BeforeValidator(_mode)]
Quota = Annotated[Count, Field(ge=0, le=3600)]
Spacing = Annotated[Number, Field(ge=0, le=DAY)]
QuietHours = Annotated[str, AfterValidator(_quiet_hours)]
EmojiName = Annotated[str, AfterValidator(_emoji_name)]


class ChannelConfig(Section):
    """Whatever is set here beats the same key of `[triage]`, for one channel."""

    mode: ModeName | None = None
    posts_an_hour: Quota | None = None
    spacing_seconds: Spacing | None = None
    investigations: Quota | None = None
    reactions_an_hour: Quota | None = None
    quiet_hours: QuietHours | None = None
    timezone: TimeZone | None = None


class TriageConfig(Section):
    mode: ModeName = Field(Mode.RESERVED, description="`off`, `mentions`, `shadow`, `reserved` or `eager`.")
    grace_seconds: float = Field(45, ge=0, description="How long people get to answer before Brain does, unprompted.")
    posts_an_hour: Quota = Field(12, description="Unprompted posts in a channel in any hour.")
    spacing_seconds: Spacing = Field(180, description="The least time between two of them, or between two reactions.")
    investigations: Quota = Field(2, description="Investigations at once in a channel.")
    reactions_an_hour: Quota = Field(4, description="Unprompted reactions in a channel in any hour.")
    quiet_hours: QuietHours = Field("", description='When Brain does nothing unprompted, as in `"22:00-07:00"`.')
    timezone: TimeZone = Field("", description="That of `quiet_hours`, as in `Europe/Berlin`; the box's if unset.")
    emoji: tuple[EmojiName, ...] = Field(
        ("+1", "tada", "raised_hands", "clap", "heart", "pray", "wave", "joy"),
        description="The emoji that Brain may react with, by name or alias.",
    )
    workspace_emoji: bool = Field(True, description="Also the workspace's own, once it has seen how they are used.")
    mute_emoji: tuple[EmojiName, ...] = Field(("mute", "shushing_face"), description="Reactions that mute a thread.")
    channels: dict[str, ChannelConfig] = Field(
        {}, description='The mode, quotas and quiet hours of single channels, under `[triage.channels."#ops"]`.'
    )


class Config(Section):
    name: str = Field("Brain", min_length=1, description="The name that Brain answers to.")
    offline: bool = Field(False, description="Pull no model, and connect only to the endpoints that this file names.")
    operators: tuple[str, ...] = Field(
        (), description="Slack user ids of those who set modes, have anyone's words forgotten, and get alerts."
    )
    slack: SlackConfig = SlackConfig()
    models: ModelsConfig = ModelsConfig()
    turns: TurnsConfig = TurnsConfig()
    memory: MemoryConfig = MemoryConfig()
    documents: DocumentsConfig = DocumentsConfig()
    triage: TriageConfig = TriageConfig()
    team: TeamConfig = TeamConfig()
    tools: ToolsConfig = ToolsConfig()
    approvals: ApprovalsConfig = ApprovalsConfig()
    sandbox: SandboxConfig = SandboxConfig()
    schedules: SchedulesConfig = SchedulesConfig()
    skills: SkillsConfig = SkillsConfig()
    instructions: InstructionsConfig = InstructionsConfig()
    board: BoardConfig = BoardConfig()
    calendar: CalendarConfig = CalendarConfig()
    mail: MailConfig = MailConfig()
    bridge: BridgeConfig = BridgeConfig()
    network: NetworkConfig = NetworkConfig()
    chat: ChatConfig = ChatConfig()
    backup: BackupConfig = BackupConfig()
    alerts: AlertsConfig = AlertsConfig()
    logs: LogsConfig = LogsConfig()
    metrics: MetricsConfig = MetricsConfig()

    # Each table is checked when its app is set up, so that a fault in one turns off that app alone.
    mcp: dict[str, dict[str, Any]] = Field(default_factory=dict)
    # The same for agents: see `config_file.agent_settings`.
    agents: tuple[dict[str, Any], ...] = ()

    def without_effect(self) -> list[str]:
        """The settings that are accepted, and that nothing reads."""
        return []
