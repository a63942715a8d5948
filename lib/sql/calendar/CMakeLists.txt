ep_module(USES core/time core/json WITH date::date-tz)
