package atomicfile

import (
	"io/fs"
	"os"
)

// copyOwner does nothing: on Windows a file inherits its access from its folder.
func copyOwner(*os.File, fs.FileInfo) {}
