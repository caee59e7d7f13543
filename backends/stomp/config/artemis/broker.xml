<configuration xmlns="urn:activemq">
  <core xmlns="urn:activemq:core">
    <name>mqbench</name>
    <jmx-management-enabled>false</jmx-management-enabled>
    <bindings-directory>{{html .Site.Data}}/bindings</bindings-directory>
    <journal-directory>{{html .Site.Data}}/journal</journal-directory>
    <paging-directory>{{html .Site.Data}}/paging</paging-directory>
    <large-messages-directory>{{html .Site.Data}}/large-messages</large-messages-directory>
    {{- range $name, $value := .Settings}}
    <{{$name}}>{{$value}}</{{$name}}>
    {{- end}}
    <acceptors>
      <acceptor name="stomp">tcp://{{.Site.Listen}}:{{.Site.Port "client"}}?protocols=STOMP;tcpSendBufferSize=1048576;tcpReceiveBufferSize=1048576</acceptor>
    </acceptors>
    <security-settings>
      <security-setting match="#">
        <permission type="createAddress" roles="users"/>
        <permission type="deleteAddress" roles="users"/>
        <permission type="createDurableQueue" roles="users"/>
        <permission type="deleteDurableQueue" roles="users"/>
        <permission type="createNonDurableQueue" roles="users"/>
        <permission type="deleteNonDurableQueue" roles="users"/>
        <permission type="send" roles="users"/>
        <permission type="consume" roles="users"/>
        <permission type="manage" roles="users"/>
      </security-setting>
    </security-settings>
    <address-settings>
      <address-setting match="#">
        <address-full-policy>PAGE</address-full-policy>
        <!-- Each reconnect of a consumer counts as an attempt for all that it had prefetched. -->
        <max-delivery-attempts>-1</max-delivery-attempts>
        <auto-delete-queues>false</auto-delete-queues>
        <auto-delete-addresses>false</auto-delete-addresses>
      </address-setting>
    </address-settings>
  </core>
</configuration>
