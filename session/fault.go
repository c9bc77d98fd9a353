package session

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// InternalFault marks a frame on which mcploupe's own code panicked. The session goes on.
var InternalFault = &Rule{
	ID: "mcploupe-fault", Severity: Hint,
	Summary: "mcploupe failed on this frame, so what it shows of it may be incomplete",
	Fix:     "Neither side is at fault, and the recording is whole. Report it with the output of mcploupe share.",
}

// recoverFault turns a panic into a finding on the current frame. It must be deferred.
func (u *Update) recoverFault() {
	if cause := recover(); cause != nil {
		u.Report(InternalFault, "", DescribePanic(cause))
	}
}

// DescribePanic says in one line what a panic was and where it began. Call it from the function that recovered.
func DescribePanic(cause any) string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if strings.HasPrefix(frame.Function, "mcploupe/") || !more {
			return fmt.Sprintf("%v, in %s (%s:%d)", cause, path.Base(frame.Function), path.Base(frame.File), frame.Line)
		}
	}
}
