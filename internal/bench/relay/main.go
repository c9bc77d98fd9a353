// Command relay runs a server and only copies its bytes, as the floor for a tap.
//
//	relay COMMAND [ARG...]
package main

import (
	"io"
	"log"
	"os"
	"os/exec"
)

func main() {
	server := exec.Command(os.Args[1], os.Args[2:]...)
	// Given the files themselves, the server would have them with nothing between.
	server.Stdin, server.Stdout = struct{ io.Reader }{os.Stdin}, struct{ io.Writer }{os.Stdout}
	if err := server.Run(); err != nil {
		log.Fatal(err)
	}
}
