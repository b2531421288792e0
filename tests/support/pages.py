"""Shared documents, as the operator writes and reads them."""

RUNBOOK = "# Deploys\n\nDeploys happen on Tuesday.\n\n# Rollback\n\nRun the unwind script.\n"


async def act(rig, tool, **arguments):
    return (await rig.control.act(tool=tool, arguments=arguments))["data"]


async def write(rig, text=RUNBOOK, title="Runbook", **arguments):
    return await act(rig, "write_document", title=title, text=text, **arguments)


async def text(rig, id_=1, version=None):
    return (await rig.control.page(id=id_, version=version, reveal=True))["text"]
