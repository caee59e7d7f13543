package nats

import (
	"fmt"
	"os"

	"github.com/nats-io/nats-server/v2/server"
)

// configVariable turns this binary into a NATS server. Its value is the config file.
const configVariable = "MQBENCH_NATS_CONFIG"

// The hook is here and not in main, so that test binaries are servers too. The process that guards
// the server has the same environment, but it has arguments.
func init() {
	config := os.Getenv(configVariable)
	if config == "" || len(os.Args) > 1 {
		return
	}
	if err := serve(config); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// serve runs until a signal stops the server.
func serve(config string) error {
	options, err := server.ProcessConfigFile(config)
	if err != nil {
		return err
	}
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
	return nil
}
