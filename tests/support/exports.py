import json
import zipfile


def user(id_, name, **flags):
    return {"id": id_, "team_id": "T1", "name": name.lower(), "profile": {"display_name": name}, **flags}


def message(ts, author, text, **fields):
    return {"type": "message", "user": author, "text": text, "ts": ts, **fields}


def small_export():
    """By file name. Bytes are written as they are, and anything else as JSON."""
    return {
        "users.json": [user("UNOOR", "Noor"), user("UTHEO", "Theo"), user("USAM", "Sam", is_restricted=True)],
        "channels.json": [
            {"id": "CENG", "name": "eng", "members": ["UNOOR", "UTHEO"]},
            {"id": "CCAFE", "name": "café", "members": ["UNOOR", "USAM"]},
        ],
        "groups.json": [{"id": "GHIRE", "name": "hiring", "members": ["UNOOR"]}],
        "eng/2024-06-02.json": [
            message("1717340000.000100", "UNOOR", "Priya owns billing, says <@UTHEO>."),
            message("1717340100.000200", "UTHEO", "joined", subtype="channel_join"),
        ],
        "eng/2024-06-03.json": [message("1717430000.000100", "UTHEO", "Releases go out on Thursdays.")],
        "café/2024-06-02.json": [message("1717340500.000100", "USAM", "The espresso machine is descaled.")],
        "hiring/2024-06-02.json": [message("1717340900.000100", "UNOOR", "The offer for Kim is 94000.")],
    }


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content, indent=1, ensure_ascii=False).encode()


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return path


def write_folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(as_bytes(content))
    return path
