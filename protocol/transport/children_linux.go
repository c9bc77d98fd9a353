package transport

import (
	"os"
	"strconv"
	"strings"
)

// processChildren returns a function that lists a process's children.
func processChildren() func(pid int) []int {
	return func(pid int) []int {
		var children []int
		folder := "/proc/" + strconv.Itoa(pid) + "/task/"
		threads, _ := os.ReadDir(folder)
		for _, thread := range threads {
			list, _ := os.ReadFile(folder + thread.Name() + "/children")
			for field := range strings.FieldsSeq(string(list)) {
				if child, err := strconv.Atoi(field); err == nil {
					children = append(children, child)
				}
			}
		}
		return children
	}
}
