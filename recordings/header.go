package recordings

import (
	"time"

	"mcploupe/protocol"
)

// formatVersion is the version of the format that this release writes, and the newest that it reads.
const formatVersion = 1

const versionMember = "mcploupe"

// header is a recording's first line.
type header struct {
	version string
	time    time.Time
	label   string
	// automatic is the name that we gave the file. Under any other name, it is the user's.
	automatic string
}

func (h header) line() []byte {
	return append(protocol.Object(
		protocol.M(versionMember, protocol.Int(formatVersion)),
		protocol.M("version", protocol.OptionalString(h.version)),
		protocol.M("started", protocol.String(h.time.UTC().Format(timeLayout))),
		protocol.M("name", protocol.OptionalString(h.label)),
		protocol.M("automatic", protocol.OptionalString(h.automatic)),
	), '\n')
}

func parseHeader(line protocol.JSON) header {
	h := header{version: line.Get("version").Text(), label: line.Get("name").Text(), automatic: line.Get("automatic").Text()}
	if started, err := ParseTime(line.Get("started")); err == nil {
		h.time = started
	}
	return h
}

// HeaderLine returns the first line of a recording that is written by other means than a Log.
func HeaderLine(version, label string, started time.Time) []byte {
	return header{version: version, label: label, time: started}.line()
}
