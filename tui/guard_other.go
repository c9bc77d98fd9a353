//go:build !linux && !darwin

package tui

// guardTerminal has no guard to start here. The shells of Windows set the console's input mode anew at each prompt.
func guardTerminal(string) (release func()) { return func() {} }
