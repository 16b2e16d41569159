"""Logins and host names that a text may hold without meaning anyone."""

from exporter.redact.rule import word_set

NOBODYS = word_set("""
    admin administrator agent app appuser build builder claude coder codespace codex container cursor debian default
    deploy dev developer docker ec2-user gemini git gitpod guest home host jenkins jovyan localhost machine me node
    opc owner pi postgres public root runner sandbox shared test tester ubuntu user vagrant vscode work
""")
"""Accounts and machines that everyone has. They are masked only as part of a home folder."""

WORDS = word_set("""
    ace air alpha amber angular apple april arch archer art ash atlas august baker base bash beta bill black blue bolt
    book box brown buck bud can cash cat chance chase chip chuck ci clay client cliff cloud code computer cook core
    dale dash data dawn dean del demo desk desktop dip don dot drew echo edge else faith fedora field fish ford fox
    frank gamma gateway gene ghost go grace grant gray green guy hall hope hub hunter ivy jack jade jar java jest job
    june key king lab lambda lance lane laptop lead len line link linux local log long mac macbook main man mark
    mars mason master mat matrix max may media mercury miles min mini mint mono nano nest net new next nick night norm
    notebook nova num office old one other page park pat pc penny personal phoenix pip pop price prime pro prod
    project python ray read red reed remote rest rich river rob robin rocky rod rose ruby rust sage sandy
    server service shell sid sky spark spring stack staging star stone studio sue summer sun swift sys system tab tag
    team temp tip tower two val vector venus victor vim vm void wade walker ward web west white will win
    windows wolf wood worker workstation yang young zed zen zero
""")
"""Also words of English or of code. They are masked only where the place shows that a login or a host is meant."""
