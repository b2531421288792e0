"""Block Kit, as far as the Slack stand-in needs it."""


def shown(blocks):
    """The sections' words, run together."""
    text = "".join(block["text"]["text"] for block in blocks if block["type"] == "section")
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def buttons(blocks):
    """By label, each as a press reports it."""
    rows = (block for block in blocks if block["type"] == "actions")
    return {each["text"]["text"]: each | {"block_id": row.get("block_id")} for row in rows for each in row["elements"]}


def are_valid(blocks):
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    unique = len(ids) == len(set(ids)) and all(len(id_) <= 255 for id_ in ids)
    return len(blocks) <= 50 and unique and all(map(_is_valid, blocks))


def _is_valid(block):
    elements = block.get("elements", [])
    match block["type"]:
        case "section":
            return _fits(block["text"], 3000)
        case "context":
            return 0 < len(elements) <= 10 and all(_fits(element, 3000) for element in elements)
        case "actions":
            distinct = len({element["action_id"] for element in elements}) == len(elements)
            return 0 < len(elements) <= 25 and distinct and all(map(_is_button, elements))
    return False


def _is_button(element):
    labelled = element["text"]["type"] == "plain_text" and _fits(element["text"], 75)
    return labelled and len(element["action_id"]) <= 255 and 0 < len(element["value"]) <= 2000


def _fits(text, limit):
    misplaced = {"plain_text": "verbatim", "mrkdwn": "emoji"}[text["type"]]
    return misplaced not in text and 0 < len(text["text"].encode("utf-16-le")) // 2 <= limit
