package workloads

// Locate gives the file:line of a top-level key, for an error found after DecodeFile. Failing that,
// it gives the path.
func Locate(path, key string) string {
	if root, err := parseFile(path); err == nil {
		for _, e := range root.entries {
			if fold(e.key) == fold(key) {
				return e.where
			}
		}
	}
	return path
}

// SameWord reports whether a file may write one word for the other, as power_cut for power-cut.
func SameWord(a, b string) bool { return fold(a) == fold(b) }
