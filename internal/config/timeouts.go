package config

import (
	"cmp"
	"time"
)

// timeouts reads an entry's time limits, in the keys and units of its host.
func (f *fields) timeouts(hostID string, entry node, defaults fileDefaults, endpoint *Endpoint) {
	timeout := entry.get("timeout")
	if !timeout.Exists() {
		timeout = entry.get("command").get("timeout") // Zed's older form
	}
	if !timeout.Exists() {
		timeout = defaults.timeout
		endpoint.CallTimeout = f.milliseconds(defaults.callTimeout)
	}
	switch hostID {
	case ownHost, zed, goose:
		endpoint.Timeout = f.duration(timeout, time.Second)
	case crush:
		endpoint.StartTimeout = f.duration(timeout, time.Second)
	case continueHost:
		endpoint.Timeout = f.milliseconds(entry.get("connectionTimeout"))
	case codex:
	default:
		if timeout.IsObject() { // opencode 2
			endpoint.StartTimeout, endpoint.CallTimeout = f.milliseconds(timeout.get("startup")), f.milliseconds(timeout.get("request"))
			return
		}
		endpoint.Timeout = f.milliseconds(timeout)
		endpoint.StartTimeout = f.milliseconds(entry.get("connectionTimeout"))
		endpoint.CallTimeout = cmp.Or(f.milliseconds(entry.get("requestTimeout")), endpoint.CallTimeout)
	}
	// Codex's keys name their units, so they mean the same in any file.
	endpoint.StartTimeout = cmp.Or(
		f.duration(entry.get("startup_timeout_sec"), time.Second), f.duration(entry.get("startup_timeout_ms"), time.Millisecond), endpoint.StartTimeout)
	endpoint.CallTimeout = cmp.Or(f.duration(entry.get("tool_timeout_sec"), time.Second), endpoint.CallTimeout)
}

// milliseconds ignores less than a second: some tools write seconds under the same key, which would time every call out.
func (f *fields) milliseconds(n node) time.Duration {
	if limit := f.duration(n, time.Millisecond); limit >= time.Second {
		return limit
	}
	return 0
}
