package terrain

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// HashLength is the number of hex digits in a Hash.
const HashLength = 32

// Hash names content: the first 128 bits of its SHA-256, in hex.
func Hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:HashLength/2])
}

// IsHash reports whether text has the form of a Hash.
func IsHash(text string) bool {
	return len(text) == HashLength && strings.Trim(text, "0123456789abcdef") == ""
}

// Version names one state of a planet for ever. It has the form of a Hash.
type Version string

// DefaultChannel is where imports are published, and what a server follows unless told otherwise.
const DefaultChannel = "unstable"

// Channel fixes the version of every planet at once.
type Channel struct {
	Name    string             `json:"name"`
	Planets map[string]Version `json:"planets"`
	// Fallback is set when the source has no channels, and each planet's latest.json stood in.
	Fallback bool `json:"fallback,omitempty"`
}

// Names returns the planets in order.
func (c Channel) Names() []string { return slices.Sorted(maps.Keys(c.Planets)) }

// Fingerprint is a short hash of the sorted planet and version pairs. Two ends that log the same one agree.
func (c Channel) Fingerprint() string {
	var pairs []byte
	for _, name := range c.Names() {
		pairs = fmt.Appendf(pairs, "%s=%s\n", name, c.Planets[name])
	}
	return Hash(pairs)[:12]
}
