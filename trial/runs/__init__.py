"""Calling the tools, each case as often as the plan says, then the check and the assistant.

The `runner` starts a `pool` of calls for each `work`: `tool_runs`, `checking` or the assistant's
`marking`. All keep their calls as rows under `leases`. `pace` slows a tool that is rate-limited,
and `patterns` tells a fault of the set-up from one of a case.
"""
