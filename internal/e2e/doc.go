// Package e2e tests the real binary, through its commands and in an emulated
// terminal. The harness is in harness_test.go and harness_screen_test.go.
package e2e
