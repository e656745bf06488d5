libdaemon_a_SOURCES += \
	daemon/drft/writer.c daemon/drft/writer.h daemon/drft/writer_layout.c daemon/drft/writer_state.h \
	daemon/drft/writer_payload.c daemon/drft/writer_payload.h \
	%D%/save.c %D%/save.h
