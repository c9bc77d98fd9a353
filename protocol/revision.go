package protocol

import "slices"

// Revision is a protocol version. Revisions are dates, so they compare as strings.
// The empty Revision means not known yet.
type Revision string

// The revisions that mcploupe speaks.
const (
	Rev20241105 Revision = "2024-11-05"
	Rev20250326 Revision = "2025-03-26"
	Rev20250618 Revision = "2025-06-18"
	Rev20251125 Revision = "2025-11-25"
	Rev20260728 Revision = "2026-07-28"

	// LatestLegacy is the newest revision that opens with a handshake.
	LatestLegacy = Rev20251125
	// Latest is the newest revision.
	Latest = Rev20260728
)

// Revisions lists the known revisions, oldest first.
func Revisions() []Revision {
	return []Revision{Rev20241105, Rev20250326, Rev20250618, Rev20251125, Rev20260728}
}

// Known reports whether mcploupe speaks the revision.
func (r Revision) Known() bool { return slices.Contains(Revisions(), r) }

// Modern reports whether each request stands alone, with no handshake.
func (r Revision) Modern() bool { return r >= Rev20260728 }

// Newest returns the newest known revision among those offered, or "" if there is none.
func Newest(offered []string) Revision {
	var newest Revision
	for _, name := range offered {
		if revision := Revision(name); revision.Known() {
			newest = max(newest, revision)
		}
	}
	return newest
}
