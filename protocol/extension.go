package protocol

// Extension is a protocol extension that the client can declare.
type Extension struct {
	// ID is its key under the capability "extensions".
	ID string
	// Name is what --without takes to turn it off. An extension with no name is declared only on request.
	Name string
	// Legacy, if set, returns the capability called Name that stands for it before 2026-07-28,
	// or nil in a revision that has none. It is given the core capabilities that are declared.
	Legacy func(revision Revision, core JSON) JSON
}

var extensions []*Extension

// RegisterExtension adds to Extensions. It may be called only while packages are initialised.
func RegisterExtension(extension Extension) *Extension {
	extensions = append(extensions, &extension)
	return &extension
}

// Extensions returns the registered extensions.
func Extensions() []*Extension { return extensions }
