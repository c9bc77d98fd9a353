package config

import (
	"os"
	"slices"
	"strings"
)

// gooseRefused holds the variables that Goose does not let an entry set.
const gooseRefused = `APPINIT_DLLS CLASSPATH COMSPEC DYLD_FRAMEWORK_PATH DYLD_INSERT_LIBRARIES DYLD_LIBRARY_PATH
	GEM_HOME GEM_PATH GO111MODULE GOROOT HOMEDRIVE HOMEPATH LD_ASSUME_KERNEL LD_AUDIT LD_BIND_NOW LD_DEBUG
	LD_LIBRARY_PATH LD_PRELOAD LOCALAPPDATA NODE_OPTIONS PATH PATHEXT PYTHONHOME PYTHONPATH RUBYOPT SESSIONNAME
	SYSTEMROOT TEMP TMP USERPROFILE WINDIR`

// runsInsideGoose reports whether an extension is a part of Goose, and so no server that we could reach.
func runsInsideGoose(entry node) bool {
	return slices.Contains([]string{"builtin", "platform", "frontend", "inline_python"}, entry.get("type").Text())
}

// gooseEndpoint expands an entry as Goose does: never in the command or its variables, and only from those variables.
func (e *expander) gooseEndpoint(endpoint Endpoint, more extras) Endpoint {
	refused, values := strings.Fields(gooseRefused), map[string]string{}
	endpoint.Env = slices.DeleteFunc(endpoint.Env, func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		if slices.Contains(refused, strings.ToUpper(name)) {
			e.warn("Goose does not let an entry set %s, so it is left as it is", name)
			return true
		}
		values[name] = value
		return false
	})
	for _, name := range more.stored {
		if _, written := values[name]; written {
			continue
		}
		if value, set := os.LookupEnv(strings.ToUpper(name)); set {
			values[name] = value
			endpoint.Env = append(endpoint.Env, name+"="+value)
		} else {
			e.warnStored(strings.ToUpper(name))
		}
	}
	e.lookup = func(name string) (string, bool) {
		value, set := values[name]
		return value, set
	}
	endpoint.Dir, endpoint.URL, endpoint.Headers = e.expand(endpoint.Dir), e.expand(endpoint.URL), e.expandAll(endpoint.Headers)
	endpoint.OAuth.ClientID, endpoint.OAuth.ClientSecret = e.expand(endpoint.OAuth.ClientID), values[more.secretVariable]
	if endpoint.Transport != Stdio {
		endpoint.Env = nil
	}
	return endpoint
}
