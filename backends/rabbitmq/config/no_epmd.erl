%% Stands in for the port mapper daemon, which all nodes of a host would have to share and which
%% would die with one of them. A node's name ends in its distribution port instead.
-module(no_epmd).
-export([start_link/0, register_node/2, register_node/3, port_please/2, port_please/3, names/1]).

start_link() -> ignore.

%% -1 lets the runtime pick the number that tells one start of a node from the next.
register_node(_Name, _Port) -> {ok, -1}.
register_node(Name, Port, _Family) -> register_node(Name, Port).

port_please(Name, _Host) ->
    case string:lexemes(lists:flatten(io_lib:format("~s", [Name])), "-") of
        ["rabbit", _Index, Port] -> {port, list_to_integer(Port), 6};
        _ -> noport
    end.
port_please(Name, Host, _Timeout) -> port_please(Name, Host).

names(_Host) -> {ok, []}.
