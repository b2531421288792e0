"""One app: how its MCP server is reached, and who may use it."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from brain.core.section import Section, Url, as_list, lowered

MEMBERS = "members"


def _as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, int | float) else value


def _switch(value: object) -> object:
    return ({} if value else None) if isinstance(value, bool) else value


def _variables(table: dict[str, SecretStr]) -> dict[str, SecretStr]:
    if not all(name.isascii() and name.isidentifier() for name in table):
        raise ValueError("should have names of letters, digits and _")
    return table


Name = Annotated[str, Field(min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(as_list)]
Value = Annotated[SecretStr, BeforeValidator(_as_text)]
PresetName = Annotated[Literal["github", "linear", "notion", "gmail"], BeforeValidator(lowered)]


class OAuthConfig(Section):
    client_id: Name | None = Field(None, description="A client that you registered. If unset, Brain registers one.")
    client_secret: SecretStr | None = Field(None, description="That client's secret. May be `${VARIABLE}`.")
    scopes: Names = Field((), description="What to ask for; what the server suggests if unset.")
    port: int = Field(0, ge=0, le=65_535, description="The loopback port that a login returns to; any if 0.")
    parameters: dict[str, str] = Field({}, description="Added to the address of the login page.")


class AppConfig(Section):
    preset: PresetName | None = Field(None, description="`github`, `linear`, `notion` or `gmail`.")
    description: str = Field("", max_length=200, description="A few words, by which the model chooses the app.")
    always: bool = Field(False, description="In view from the first step, not unlocked on demand. It still asks.")

    command: Name | None = Field(None, description="The program of a server that speaks over stdio.")
    args: tuple[Annotated[str, BeforeValidator(_as_text)], ...] = Field((), description="Its arguments.")
    env: Annotated[dict[str, Value], AfterValidator(_variables)] = Field(
        {}, description="Its environment. `${VARIABLE}` in a value is taken from Brain's."
    )
    cwd: Name | None = Field(None, description="Its working folder. A relative path starts at Brain's home.")

    url: Url | None = Field(None, description="The address of a server that speaks streamable HTTP.")
    headers: dict[str, Value] = Field({}, description="Sent with each request. A value may hold `${VARIABLE}`.")
    token: SecretStr | None = Field(None, description="A bearer token.")
    token_env: Name | None = Field(None, description="The environment variable that holds the bearer token.")
    token_file: Name | None = Field(None, description="The file that holds it. A relative path starts at the home.")
    oauth: Annotated[OAuthConfig | None, BeforeValidator(_switch)] = Field(
        None, description="`true`, or a table, to log in with `brain apps login NAME`."
    )

    rooms: Names | None = Field(None, description="Only in these rooms, by `#name` or id.")
    people: Names | None = Field(None, description='Only for these Slack user ids, or `"members"` for all full ones.')
    guest_rooms: bool = Field(False, description="Members may also use it where guests or outsiders read along.")
    trust_read_only: bool = Field(False, description="Tools that the server marks as read-only run unasked.")
    tools: Names | None = Field(None, description="Only these tools, by the server's names or patterns like `get_*`.")
    hide_tools: Names = Field((), description="Never these tools, named in the same way.")
    timeout_seconds: float = Field(60, gt=0, le=3600, description="How long one call may take.")
    start_seconds: float = Field(60, gt=0, le=3600, description="How long the server may take to list its tools.")

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if self.command and self.url:
            raise ValueError("has both command and url, and can have only one")
        if not (self.command or self.url):
            raise ValueError("needs a command, a url or a preset")
        logins = [key for key in ("token", "token_env", "token_file", "oauth") if getattr(self, key)]
        needed, others = ("url", ["headers", *logins]) if self.command else ("command", ["args", "env", "cwd"])
        if stray := next((key for key in others if getattr(self, key)), None):
            raise ValueError(f"has {stray}, which goes only with a {needed}")
        if len(logins) > 1:
            raise ValueError(f"has both {logins[0]} and {logins[1]}, and can have only one")
        if self.oauth and not self.oauth.client_id and (self.oauth.client_secret or self.preset == "gmail"):
            raise ValueError("needs oauth.client_id, that of the client that you registered")
        return self
