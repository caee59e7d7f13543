package chart

import (
	"math"
	"slices"
)

// Extremes turns values at even steps into about limit points at most. It keeps the lowest and the
// highest value of each stretch, so that an outage of one step survives. Value i stands at (i+1)*step.
func Extremes[T int64 | float64](values []T, step float64, limit int) []Point {
	return downsample(values, step, limit, func(stretch []T) []int {
		low, high := slices.Index(stretch, slices.Min(stretch)), slices.Index(stretch, slices.Max(stretch))
		return slices.Compact([]int{min(low, high), max(low, high)})
	})
}

// Peaks is Extremes with the highest values alone, which draws a clearer line.
func Peaks[T int64 | float64](values []T, step float64, limit int) []Point {
	return downsample(values, step, limit, func(stretch []T) []int {
		return []int{slices.Index(stretch, slices.Max(stretch))}
	})
}

func downsample[T int64 | float64](values []T, step float64, limit int, keep func([]T) []int) []Point {
	length := 1
	if len(values) > limit {
		length = int(math.Ceil(2 * float64(len(values)) / float64(limit)))
	}
	var points []Point
	for start := 0; start < len(values); start += length {
		for _, i := range keep(values[start:min(start+length, len(values))]) {
			points = append(points, Point{X: float64(start+i+1) * step, Y: float64(values[start+i])})
		}
	}
	return points
}
