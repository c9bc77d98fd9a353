package protocol

import "strings"

// PathStep returns the step of a jq path that selects the member with this name, as in .id or ["content-type"].
func (j JSON) PathStep() string {
	name := j.Text()
	odd := strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	})
	if odd || name == "" || name[0] <= '9' {
		return "[" + string(String(name)) + "]"
	}
	return "." + name
}
