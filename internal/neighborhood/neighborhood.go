// Package neighborhood lists a HEALPix cell together with those that touch it.
package neighborhood

import "github.com/terrella-viewer/terrella/terrain/healpix"

// Append adds a cell, and then its neighbours: seven where three faces meet, and else eight.
func Append(keys []healpix.Key, cell healpix.Key) []healpix.Key {
	keys = append(keys, cell)
	for _, neighbor := range cell.Neighbors() {
		if neighbor.Valid() {
			keys = append(keys, neighbor)
		}
	}
	return keys
}
