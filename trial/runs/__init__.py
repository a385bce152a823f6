"""Calling the tools, each case as often as the plan says, then the check and the assistant.

The `runner` starts a `pool` of calls for each `work`: `tool_runs`, `checking` or the assistant's
`marking`. A call is a row under `leases`, `outcomes` stores how it ended, and `outages` tells a
fault of the set-up from one of a case.
"""
