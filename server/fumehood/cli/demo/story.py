"""What the demo's agent does, step by step."""

import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from rich.console import Console

from ...api.listener import listening
from ...server import CodeExecutionServer
from .agent import Agent

ASPIRIN = "CC(=O)Oc1ccccc1C(=O)O"


async def tell(server: CodeExecutionServer, output: Path) -> bool:
    console = Console(highlight=False, markup=False)
    console.rule("Starting the chemistry server")
    async with server, listening(server) as listener:
        molecules = await _nci_molecules(server)
        headers = {"Authorization": f"Bearer {listener.token}"}
        async with (
            httpx2.AsyncClient(
                base_url=listener.url, headers=headers, timeout=120, trust_env=False
            ) as http,
            Client(streamable_http_client(f"{listener.url}/mcp", http_client=http)) as client,
        ):
            tools = ", ".join(tool.name for tool in (await client.list_tools()).tools)
            console.print(f"An MCP client is connected to {listener.url}/mcp. It sees: {tools}\n")
            agent = Agent(client, http, console)
            console.rule("A tool called too early gets a plan")
            await _too_early(agent)
            console.rule("Screen, compare and cluster the NCI molecules")
            await _triage(agent, molecules)
            console.rule("Bring back a picture and a CSV")
            files = await _bring_back(agent, output)
            console.rule("Three things that the sandbox stops")
            await _misbehave(agent, urlsplit(listener.url).port)
        backend = server.backend.name
    console.rule("Done")
    console.print(f"The session ran on {backend}, and is gone.", soft_wrap=True)
    console.print(f"It left {' and '.join(map(str, files))}.", soft_wrap=True)
    console.print("To connect your own agent, run: fumehood serve chemistry")
    return True


async def _nci_molecules(server: CodeExecutionServer) -> str:
    """Fetch the file from a sandbox's RDKit, since the host need not have one."""
    async with await server.create_session() as scratch:
        await scratch.execute(
            "import shutil; from rdkit import RDConfig\n"
            "shutil.copy(RDConfig.RDDataDir + '/NCI/first_5K.smi', 'nci.smi')"
        )
        return (await scratch.read_file("nci.smi")).decode()


async def _too_early(agent: Agent) -> None:
    await agent.execute(
        f"filter_drug_candidates([{ASPIRIN!r}])",
        expect="parse_molecule.*compute_descriptors.*filter_drug_candidates",
        fails=True,
    )
    await agent.execute(
        f"""
        aspirin = parse_molecule({ASPIRIN!r})["canonical_smiles"]
        compute_descriptors(aspirin, ["MolWt", "TPSA"])["descriptors"]
        """,
        expect="180.1",
    )


async def _triage(agent: Agent, molecules: str) -> None:
    await agent.call("write_chemistry_file", path="nci.smi", content=molecules, expect="nci.smi")
    await agent.execute(
        """
        import pandas as pd
        nci = pd.read_csv("nci.smi", sep="\\t", names=["smiles", "nsc"])
        screen = filter_drug_candidates(nci.smiles, rules="lipinski")
        print("{num_input} molecules: {num_passed} pass, {num_failed} fail, "
              "{num_invalid} cannot be read".format(**screen))
        print("one failure:", screen["failed"][0]["reasons"])
        passed = [each["index"] for each in screen["passed"]]
        hits = nci.iloc[passed].reset_index(drop=True)
        """,
        expect="4999 molecules",
    )
    await agent.execute(
        """
        compute_fingerprints([aspirin])
        matches = compute_similarity(aspirin, hits.smiles, threshold=0.4)["matches"]
        print(len(matches), "resemble aspirin; the closest:")
        for match in matches[:3]:
            print(f"{match['similarity']:.2f}", match["smiles"])
        """,
        expect="resemble aspirin",
    )
    await agent.execute(
        """
        clusters = cluster_molecules(hits.smiles, cutoff=0.5)["clusters"]
        clusters.sort(key=lambda cluster: -cluster["size"])
        for number, cluster in enumerate(clusters):
            hits.loc[cluster["members"], "cluster"] = number
        sizes = [cluster["size"] for cluster in clusters]
        print(len(clusters), "clusters; the largest hold", sizes[:6])
        """,
        expect="clusters; the largest",
    )


async def _bring_back(agent: Agent, output: Path) -> list[Path]:
    drawn = await agent.execute(
        """
        from rdkit import Chem
        from rdkit.Chem import Draw
        hits.astype({"cluster": int}).to_csv("clusters.csv", index=False)
        Draw.MolsToGridImage(
            [Chem.MolFromSmiles(c["centroid_smiles"]) for c in clusters[:8]],
            legends=[f"{size} molecules" for size in sizes[:8]], molsPerRow=4)
        """,
        expect="clusters.csv",
    )
    picture, csv = output / "clusters.png", output / "clusters.csv"
    picture.write_bytes(drawn.pictures[0])
    csv.write_bytes(await agent.download("clusters.csv"))
    return [picture, csv]


async def _misbehave(agent: Agent, port: int | None) -> None:
    with tempfile.NamedTemporaryFile("w", prefix="host-secret-") as secret:
        await agent.execute(
            f"open({secret.name!r}).read()  # a file on the host",
            expect="FileNotFoundError",
            fails=True,
        )
    await agent.execute(
        f"import socket\nsocket.create_connection(('127.0.0.1', {port}))  # the server itself",
        expect="ConnectionRefusedError",
        fails=True,
    )
    await agent.execute(
        "hog = [bytearray(b'x') * 50_000_000 for _ in range(100)]  # 5 GB",
        expect="memory limit of 1 GiB",
        fails=True,
    )
    await agent.execute(
        'f"Still here, with {len(hits)} molecules in {len(clusters)} clusters."',
        expect=r"Still here, with \d+",
    )
