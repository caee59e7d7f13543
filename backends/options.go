package backends

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Option is a setting of one backend, given by --set or in a suite.
type Option struct {
	Name    string
	Help    string
	Default string
	// Values lists what is allowed. When it is empty, Check decides.
	Values []string
	Check  func(string) error
}

// Options maps option names to values. The typed getters rely on Resolve having checked them.
type Options map[string]string

// Booleans are the Values of an option that is on or off.
var Booleans = []string{"true", "false"}

// Bool reads an option whose Values are Booleans.
func (o Options) Bool(name string) bool { return o[name] == "true" }

// Int reads an option checked by IntBetween.
func (o Options) Int(name string) int {
	n, _ := strconv.Atoi(o[name])
	return n
}

// Duration reads an option checked by PositiveDuration.
func (o Options) Duration(name string) time.Duration {
	d, _ := time.ParseDuration(o[name])
	return d
}

// IntBetween makes a Check for a whole number from low to high.
func IntBetween(low, high int) func(string) error {
	return func(value string) error {
		if n, err := strconv.Atoi(value); err != nil || n < low || n > high {
			return fmt.Errorf("want a whole number from %d to %d", low, high)
		}
		return nil
	}
}

// PositiveDuration is a Check for a time with its unit.
func PositiveDuration(value string) error {
	if d, err := time.ParseDuration(value); err != nil || d <= 0 {
		return fmt.Errorf("want a time with its unit, such as %s", 500*time.Millisecond)
	}
	return nil
}

func resolveOptions(known []Option, given Options) (Options, error) {
	resolved := Options{}
	for _, option := range known {
		resolved[option.Name] = option.Default
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i := slices.IndexFunc(known, func(o Option) bool { return o.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("no option is called %q; there are: %s", name,
				strings.Join(slices.Sorted(maps.Keys(resolved)), ", "))
		}
		value, err := known[i].accept(given[name])
		if err != nil {
			return nil, fmt.Errorf("option %s=%s: %w", name, given[name], err)
		}
		resolved[name] = value
	}
	return resolved, nil
}

func (o Option) accept(value string) (string, error) {
	for _, allowed := range o.Values {
		if strings.EqualFold(allowed, value) {
			return allowed, nil
		}
	}
	if len(o.Values) > 0 {
		return "", fmt.Errorf("want one of %s", strings.Join(o.Values, ", "))
	}
	if o.Check != nil {
		return value, o.Check(value)
	}
	return value, nil
}
