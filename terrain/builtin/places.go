package builtin

import "github.com/terrella-viewer/terrella/terrain"

func earthPlaces() []terrain.Place {
	return []terrain.Place{
		{Name: "From orbit", Lat: 24, Lon: 45, Alt: 13e6, Pitch: -90},
		{Name: "Himalaya", Lat: 21, Lon: 84, Alt: 500e3, Heading: 10, Pitch: -36},
		{Name: "Alps", Lat: 41.5, Lon: 10.5, Alt: 350e3, Heading: 350, Pitch: -35},
		{Name: "Andes", Lat: -27, Lon: -75, Alt: 450e3, Heading: 40, Pitch: -34},
		{Name: "Greenland", Lat: 55, Lon: -44, Alt: 1200e3, Pitch: -46},
		{Name: "Mariana Trench, drained", Lat: 11.25, Lon: 141.9, Alt: -3000, Heading: 80, Pitch: -8},
	}
}

func tesseraPlaces() []terrain.Place {
	return []terrain.Place{
		{Name: "From orbit", Lat: 10, Lon: 50, Alt: 4e6, Pitch: -90},
		{Name: "Northern ranges", Lat: 37.5, Lon: 42, Alt: 90e3, Heading: 15, Pitch: -30},
		{Name: "High valleys", Lat: 44, Lon: 44, Alt: 4600, Heading: 20, Pitch: -12},
		{Name: "Tropical coast", Lat: 10.6, Lon: 1, Alt: 1800, Heading: 170, Pitch: -8},
		{Name: "Southern ice", Lat: -66, Lon: -20, Alt: 5000, Heading: 100, Pitch: -12},
	}
}
