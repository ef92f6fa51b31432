// Package e2e tests the built program in a real browser. It has no code of its own.
package e2e
