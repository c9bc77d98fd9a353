package console

import "golang.org/x/sys/windows"

// errReaderGone is what a write to a pipe gives once its reader has left.
const errReaderGone = windows.ERROR_NO_DATA

// allowEscapes has the console obey styles and the sequence that clears a status line, which it would otherwise print.
func allowEscapes() {
	for _, stream := range []windows.Handle{windows.Stdout, windows.Stderr} {
		var mode uint32
		if windows.GetConsoleMode(stream, &mode) == nil {
			_ = windows.SetConsoleMode(stream, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
		}
	}
}
