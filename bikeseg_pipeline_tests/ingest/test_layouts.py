import json

import pandas as pd
import pytest

from bikeseg_pipeline.errors import FileRefused, NotATable
from bikeseg_pipeline_tests.ingest.reading import read, utc

AT, UNTIL = "2024-01-15 08:00:00", "2024-01-15 08:12:00"
US, US_END = "1/15/2024 8:00", "1/15/2024 8:12"
# Operators' headers. Each row is the same trip: from 7, Quay, at 38.5 -9.25, to 9, Hill.
TRIPS = {
    "GIRA": "id,date_start,date_end,distance,station_start,station_end,bike_rfid,geom,num_vertices,Tipo_Bicicleta\n"
    f"1,{AT}.000000,{UNTIL}.000000,,7,9,E1,{'0A' * 90_000},4,E\n",
    "Lyft": "ride_id,rideable_type,started_at,ended_at,start_station_name,start_station_id,end_station_name,end_station_id,start_lat,start_lng,end_lat,end_lng,member_casual\n"
    f"A,classic_bike,{AT}.000,{UNTIL}.000,Quay,7,Hill,9,38.5,-9.25,38,-9,member\n",
    "Citi Bike and Bluebikes, old": "tripduration,starttime,stoptime,start station id,start station name,start station latitude,start station longitude,end station id,end station name,end station latitude,end station longitude,bikeid,usertype,birth year,gender\n"
    f"720,{US},{US_END},7,Quay,38.5,-9.25,9,Hill,38,-9,1,Subscriber,\\N,0\n",
    "Divvy 2013, Healthy Ride": "trip_id,starttime,stoptime,bikeid,tripduration,from_station_id,from_station_name,to_station_id,to_station_name,usertype\n"
    f"1,{AT},{UNTIL},1,720,7.0,Quay,9.0,Hill,Customer\n",
    "Divvy 2018 Q1 and 2019 Q2": "01 - Rental Details Rental ID,01 - Rental Details Local Start Time,01 - Rental Details Local End Time,01 - Rental Details Bike ID,01 - Rental Details Duration In Seconds Uncapped,03 - Rental Start Station ID,03 - Rental Start Station Name,02 - Rental End Station ID,02 - Rental End Station Name,User Type\n"
    f"1,{AT},{UNTIL},1,720.0,7,Quay,9,Hill,Customer\n",
    "Capital, old": "Duration (ms),Start date,End date,Start station number,Start station,End station number,End station,Bike #,Member type\n"
    f"720000,{US},{US_END},7,Quay,9,Hill,W1,Registered\n",
    "Hubway": f"seq_id,duration,start_date,strt_statn,end_date,end_statn,bike_nr,subsc_type\n1,720,{US},7,{US_END},9,B1,Casual\n",
    "Bay Area, old": "Trip ID,Duration,Start Date,Start Station,Start Terminal,End Date,End Station,End Terminal,Bike #,Subscriber Type,Zip Code\n"
    f"1,720,{US},Quay,7,{US_END},Hill,9,1,Subscriber,\n",
    "Indego, LA Metro": "trip_id,duration,start_time,end_time,start_station,start_lat,start_lon,end_station,end_lat,end_lon,bike_id,plan_duration,trip_route_category,passholder_type,bike_type\n"
    f"1,12,{US},{US_END},7,38.5,-9.25,9,38,-9,1,30,One Way,Walk-up,standard\n",
    "Toronto 2017": "trip_id,trip_start_time,trip_stop_time,trip_duration_seconds,from_station_id,from_station_name,to_station_id,to_station_name,user_type\n"
    "1,15/1/2024 8:00,15/1/2024 8:12,720,7,Quay,9,Hill,Member\n",
    "Toronto": "Trip Id,Trip  Duration,Start Station Id,Start Time,Start Station Name,End Station Id,End Time,End Station Name,Bike Id,User Type\n"
    f"1,720,7,{US},Quay,9,{US_END},Hill,1,Annual Member\n",
    "BIXI to 2020": f"start_date,start_station_code,end_date,end_station_code,duration_sec,is_member\n{AT},7,{UNTIL},9,720,1\n",
    "BIXI 2021": f"start_date,emplacement_pk_start,end_date,emplacement_pk_end,duration_sec,is_member\n{AT},7,{UNTIL},9,720,1\n",
    "BIXI": "STARTSTATIONNAME,STARTSTATIONLATITUDE,STARTSTATIONLONGITUDE,ENDSTATIONNAME,STARTTIMEMS,ENDTIMEMS\n"
    "7,38.5,-9.25,9,1705305600000,1705306320000\n",
    "London": "Rental Id,End Date,EndStation Id,Start Date,StartStation Id\n1,15/01/2024 08:12,9,15/01/2024 08:00,7\n",
    "London by terminal": "Rental Id,End Date,EndStation Logical Terminal,EndStation Name,Start Date,StartStation Logical Terminal,StartStation Name\n"
    "1,15/01/2024 08:12,9,Hill,15/01/2024 08:00,7,Quay\n",
    "London since 2022": "Number,Start date,Start station number,Start station,End date,End station number,End station,Total duration,Total duration (ms)\n"
    f"1,{AT},7,Quay,{UNTIL},9,Hill,12m 0s,720000\n",
    "Helsinki": "Departure,Return,Departure station id,Departure station name,Return station id,Return station name,Covered distance (m),Duration (sec.)\n"
    "2024-01-15T08:00:00,2024-01-15T08:12:00,7,Quay,9,Hill,900,720\n",
    "Vancouver": "Departure,Return,Bike,Departure station,Return station,Membership type,Duration (sec.),Departure temperature (C),Stopover duration (sec.)\n"
    "2024-01-15 8:00,2024-01-15 8:12,1,7,9,Pass,720,3,0\n",
    "Mexico City": "Genero_Usuario,Edad_Usuario,Bici,Ciclo_Estacion_Retiro,Fecha_Retiro,Hora_Retiro,Ciclo_EstacionArribo,Fecha Arribo,Hora_Arribo\n"
    ",,1,7,15/01/2024,8:00:00,9,15/01/2024,8:12:00\n",
    "Mexico City, September 2022": "Bici,CE_retiro,Fecha_retiro,Hora_retiro,CE_arribo,Fecha_arribo,Hora_arribo\n"
    "1,7,15/01/24,8:00:00,9,15/01/24,8:12:00\n",
    "Buenos Aires": "Id_recorrido,duracion_recorrido,fecha_origen_recorrido,id_estacion_origen,nombre_estacion_origen,long_estacion_origen,lat_estacion_origen,fecha_destino_recorrido,id_estacion_destino,nombre_estacion_destino,id_usuario\n"
    f"1BAEcobici,720,{AT},7BAEcobici,Quay,-9.25,38.5,{UNTIL},9,Hill,5BAEcobici\n",
    "BiciMAD": "fecha;idBike;trip_minutes;geolocation_unlock;unlock_date;geolocation_lock;lock_date;station_unlock;dock_unlock;unlock_station_name;station_lock;dock_lock;lock_station_name\n"
    f";;;;;;;;;;;;\n2024-01-15;1;12.0;{ {'type': 'Point', 'coordinates': [-9.25, 38.5]} };{AT};;{UNTIL};7;1;Quay;9;2;Hill\n",
    "BiciMAD to 2019": '{"idunplug_station": 7, "idplug_station": 9, "travel_time": 720, "unplug_hourTime": {"$date": "2024-01-15T09:00:00.000+0100"}}',
    "BiciMAD to 2021": '{"idunplug_station": 7, "idplug_station": 9, "travel_time": 720, "unplug_hourTime": "2024-01-15T08:00:00Z"}',
    "Austin": "Trip ID,Membership or Pass Type,Checkout Datetime,Checkout Date,Checkout Time,Checkout Kiosk ID,Checkout Kiosk,Return Kiosk ID,Return Kiosk,Trip Duration Minutes\n"
    "1,Local,2024 Jan 15 08:00:00 AM,01/15/2024,8:00:00,7,Quay,9,Hill,12\n",
    "Austin, with a midnight in its dates": "Checkout Date,Checkout Time,Checkout Kiosk ID,Return Kiosk ID,Duration (Minutes)\n"
    "2024-01-15T00:00:00.000,8:00:00,7,9,12\n",
    "BCycle": "CheckoutKioskName,ReturnKioskName,CheckoutDateLocal,ReturnDateLocal,CheckoutTimeLocal,ReturnTimeLocal\n"
    "7,9,1/15/2024,1/15/2024,8:00:00,8:12:00\n",
    "POGOH": "Closed Status,Duration,Start Station Id,Start Date,Start Station Name,End Date,End Station Id,End Station Name,Rider Type\n"
    'NORMAL,720,7,"Mon, Jan 15, 2024, 8:00 AM",Quay,"Mon, Jan 15, 2024, 8:12 AM",9,Hill,MEMBER\n',
    "Seoul": "자전거번호,대여일시,대여 대여소번호,대여 대여소명,대여거치대,반납일시,반납대여소번호,반납대여소명,반납거치대,이용시간(분),이용거리(M)\n"
    f"SPB-1,{AT},7,Quay,0,{UNTIL},9,Hill,0,12,900\n".encode("cp949"),
    "Taipei": f"rent_time,rent_station,return_time,return_station,rent,infodate\n{AT},7,{UNTIL},9,00:12:00,2024-01-15\n",
}


@pytest.mark.parametrize("operator", TRIPS)
def test_trip_layouts(tmp_path, operator):
    (trip,) = read(tmp_path, TRIPS[operator]).itertuples()
    assert (trip.start_station_id, trip.end_station_id) == ("7", "9")
    assert (trip.started_at, trip.ended_at) == (utc(AT), utc(UNTIL))
    if "Quay" in str(TRIPS[operator]):
        assert (trip.start_name, trip.end_name) == ("Quay", "Hill")
    if "38.5" in str(TRIPS[operator]):
        assert (trip.start_lat, trip.start_lon) == (38.5, -9.25)


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Duration", "4320"),
        ("Duration", '"4,320"'),
        ("Duration", '"4,320.0"'),
        ("Duration", "1:12:00"),
        ("Duration", "0 days 01:12:00.000000000"),
        ("Duration", "1h 12m 0s"),
        ("Duration", "1h 12min. 0sec."),
        ("Duration (ms)", "4320000"),
        ("Duration (min)", "72"),
        ("Duration (h)", '"1,2"'),
        ("Duration (hh:mm:ss)", "01:12:00"),
        ("trip_duration_seconds", "4320"),
        ("trip_minutes", "72.0"),
    ],
)
def test_a_duration_stands_in_for_the_end(tmp_path, header, cell):
    (trip,) = read(tmp_path, f"Start station,End station,Start time,{header}\n7,9,{AT},{cell}\n").itertuples()
    assert trip.ended_at == utc("2024-01-15 09:12")


def test_a_duration_in_an_unknown_unit_is_refused_only_if_needed(tmp_path):
    with pytest.raises(FileRefused, match="fortnights"):
        read(tmp_path, f"from,to,start,Duration (fortnights)\n7,9,{AT},1\n")
    assert len(read(tmp_path, f"from,to,start,end,Duration (fortnights)\n7,9,{AT},{UNTIL},1\n")) == 1


def test_ids_at_one_end_and_names_at_the_other_are_refused(tmp_path):
    header = "Rental Id,End Date,EndStation Name,Start Date,StartStation Id,StartStation Name"
    with pytest.raises(FileRefused, match="only a name at the other"):
        read(tmp_path, f"{header}\n1,{UNTIL},Hill,{AT},7,Quay\n")


def test_with_times_rounded_to_the_hour_the_duration_tells_a_false_start(tmp_path):
    header = "rent_time,rent_station,return_time,return_station,rent,infodate\n"
    rows = "".join(f"{AT},Quay,{AT},Quay,{rent},2024-01-15\n" for rent in ("00:25:00", "00:00:40", ""))
    assert read(tmp_path, header + rows).fault.fillna("").tolist() == ["", "false start", "false start"]


def test_a_feed_without_a_time_is_refused_for_that(tmp_path):
    row = {"stationId": "ST-4", "stationLatitude": "37.5", "parkingBikeTotCnt": "3", "rackTotCnt": "9"}
    with pytest.raises(FileRefused, match=r"As a status file it lacks time\."):
        read(tmp_path, json.dumps({"rentBikeStatus": {"row": [row]}}))


def gbfs(last_updated, **station):
    return json.dumps({"last_updated": last_updated, "data": {"stations": [{"station_id": "7"} | station]}})


SUMMER = 1720000000
STANDS = {"capacity": 10, "availabilities": {"bikes": 4, "stands": 5}}
STATUS = {
    "GBFS 1": gbfs(SUMMER, num_bikes_available=4, is_installed=1, is_renting=1, last_reported=86400),
    "GBFS 3": gbfs("2024-07-03T11:46:40+02:00", num_vehicles_available=4, is_renting=True),
    "GIRA polls": "id_expl,desig_comercial,num_bicicletas,num_docas,estado,update_date\n"
    "1,7 - Rua A,4,10,active,2024-07-03 09:46:40\n",
    "GIRA workbook columns": "desigcomercial,numbicicletas,numdocasvacias,position,entity_ts\n"
    '7 - Rua A,4,6,"{""coordinates"":[-9.1,38.7]}",2024-07-03T09:46:40.000Z\n',
    "JCDecaux v1": json.dumps(
        [
            {
                "number": 7,
                "contract_name": "x",
                "bike_stands": 10,
                "available_bikes": 4,
                "last_update": SUMMER * 1000,
            }
        ]
    ),
    "JCDecaux v3": json.dumps([{"number": 7, "totalStands": STANDS, "lastUpdate": "2024-07-03T09:46:40Z"}]),
    "Grand Lyon history": f'horodate;number;status;total_stands\n2024-07-03 11:46:40+02:00;7;OPEN;"{STANDS}"\n',
    "Vélib' GBFS": json.dumps(
        {
            "lastUpdatedOther": SUMMER,
            "ttl": 3600,
            "data": {
                "stations": [
                    {
                        "station_id": 7,
                        "stationCode": "16107",
                        "num_bikes_available": 4,
                        "last_reported": SUMMER - 4000,
                    }
                ]
            },
        }
    ),
    "Vélib' export": "Identifiant station;Nom station;Station en fonctionnement;Capacité de la station;Nombre bornettes libres;Nombre total vélos disponibles;Actualisation de la donnée;Coordonnées géographiques\n"
    "7;Quay;OUI;10;5;4;2024-07-03T11:46:40+02:00;38.5, -9.25\n",
    "Vélib' API": json.dumps(
        {
            "results": [
                {
                    "stationcode": "7",
                    "is_installed": "OUI",
                    "numbikesavailable": 4,
                    "duedate": "2024-07-03T09:46:40+00:00",
                    "coordonnees_geo": {"lon": -9.25, "lat": 38.5},
                }
            ]
        }
    ),
    "Vélib' older API": json.dumps(
        {
            "records": [
                {
                    "recordid": "a",
                    "fields": {
                        "stationcode": "7",
                        "numbikesavailable": 4,
                        "duedate": "2024-07-03T09:46:40+00:00",
                        "coordonnees_geo": [38.5, -9.25],
                    },
                }
            ]
        }
    ),
    "CityBikes": json.dumps(
        {
            "network": {
                "id": "city",
                "stations": [
                    {
                        "id": "7",
                        "latitude": 38.5,
                        "longitude": -9.25,
                        "timestamp": "2024-07-03T09:46:40.000000+00:00Z",
                        "free_bikes": 4,
                        "empty_slots": 5,
                    }
                ],
            }
        }
    ),
    "CityBikes history": "tag,id,nuid,name,latitude,longitude,bikes,free,extra,timestamp\ncity,7,1,Quay,38.5,-9.25,4,5,{},2024-07-03 09:46:40\n",
    "Bicing history": "station_id,num_bikes_available,num_bikes_available_types.mechanical,num_docks_available,last_reported,status,last_updated,ttl\n"
    f"7,4,1,5,{SUMMER - 99},IN_SERVICE,{SUMMER},5\n",
    "BiciMAD history": json.dumps(
        {
            "_id": "2024-07-03T10:46:40.000000",
            "stations": [
                {"id": 7, "number": "6a", "activate": 1, "dock_bikes": 4, "free_bases": 5, "total_bases": 10}
            ],
        }
    ),
    "Citi Bike and Divvy before GBFS": json.dumps(
        {
            "executionTime": "2024-07-03 10:46:40 AM",
            "stationBeanList": [
                {"id": 7, "stationName": "Quay", "availableBikes": 4, "statusValue": "In Service"}
            ],
        }
    ),
    "Taipei": json.dumps(
        [
            {
                "sno": "7",
                "act": "1",
                "mday": "2024-07-03 10:40:00",
                "srcUpdateTime": "2024-07-03 10:46:40",
                "Quantity": 10,
                "available_rent_bikes": 4,
                "available_return_bikes": 5,
            }
        ]
    ),
    "Taipei, old": json.dumps(
        {
            "retCode": 1,
            "retVal": {
                "7": {"sno": "7", "tot": "10", "sbi": "4", "bemp": "5", "mday": "20240703104640", "act": "1"}
            },
        }
    ),
    "a header that says UTC": "station,Time (UTC),free bikes\n7,2024-07-03 09:46:40,4\n",
}


@pytest.mark.parametrize("operator", STATUS)
def test_status_layouts(tmp_path, operator):
    (row,) = read(tmp_path, STATUS[operator]).itertuples()
    assert (row.station_id, row.time, row.bikes, row.is_in_service) == (
        "7",
        utc("2024-07-03 09:46:40"),
        4,
        True,
    )
    if "38.5" in STATUS[operator]:
        assert (row.lat, row.lon) == (38.5, -9.25)


STATION_LISTS = {
    "BIXI 2021": "pk,name,latitude,longitude\n7,Quay,38.5,-9.25\n",
    "Divvy": "id,name,latitude,longitude,dpcapacity,online_date\n7,Quay,38.5,-9.25,10,6/28/2013\n",
    "Helsinki": "FID,ID,Nimi,Namn,Name,Osoite,Kapasiteet,x,y\n1,7,Quay,Kaj,Quay,,10,-9.25,38.5\n",
    "Bicing history": "station_id,name,lat,lon,capacity,last_updated,ttl\n"
    + f"7,Quay,38.5,-9.25,10,{SUMMER},5\n" * 5,
    "Vélib' GBFS": json.dumps(
        {
            "lastUpdatedOther": SUMMER,
            "data": {"stations": [{"station_id": 7, "name": "Quay", "lat": 38.5, "lon": -9.25}]},
        }
    ),
}


@pytest.mark.parametrize("operator", STATION_LISTS)
def test_station_lists(tmp_path, operator):
    row = read(tmp_path, STATION_LISTS[operator]).iloc[0]
    assert [*row[["kind", "station_id", "name", "lat", "lon"]]] == ["stations", "7", "Quay", 38.5, -9.25]


@pytest.mark.parametrize(
    "flags",
    [
        {"is_renting": 0},
        {"is_installed": False},
        {"status": "CLOSED"},
        {"status": "repair"},
        {"status": "stock"},
        {"extra": {"renting": 0}},
    ],
)
def test_out_of_service(tmp_path, flags):
    assert not read(tmp_path, gbfs(SUMMER, num_bikes_available=0, **flags)).is_in_service[0]


def test_lists_and_taps(tmp_path):
    name = [{"language": "en", "text": "Quay"}]
    (station,) = read(tmp_path, gbfs(SUMMER, name=name, lat=0, lon=0, capacity=9)).itertuples()
    assert (station.kind, station.name, station.capacity, pd.isna(station.lat)) == (
        "stations",
        "Quay",
        9,
        True,
    )
    assert read(tmp_path, "origin,zipcode\n7,02134\n").zone[0] == "02134"
    assert (
        read(tmp_path, "tickettypeid,tariff,servicebrand,usertype,zonecr\n3,Pass,Bus,Adult,1A\n").fare_zone[0]
        == "1A"
    )
    (tap,) = read(tmp_path, f"card,trxtime,origin,tickettypeid\nC1,{AT},7,3\n").itertuples()
    assert (tap.layout, tap.rider_id, tap.start_station_id, tap.ticket_id) == ("fare taps", "C1", "7", "3")


def test_weather_comes_in_our_units(tmp_path):
    (row,) = read(
        tmp_path, f"time,Temp (°F),wind speed (km/h),rain (inch),pressure\n{AT},50,36,1,-999\n"
    ).itertuples()
    assert (row.temperature_c, row.wind_speed_ms, row.precipitation_mm) == pytest.approx((10, 10, 25.4))
    assert pd.isna(row.pressure_hpa)
    with pytest.raises(FileRefused, match="furlongs"):
        read(tmp_path, f"time,wind speed (furlongs)\n{AT},3\n")


def test_a_refusal_names_what_a_nearly_known_header_lacks(tmp_path):
    content = f"started_at,ended_at,start_station_id,Ziel\n{AT},{UNTIL},7,9\n"
    with pytest.raises(FileRefused, match=r"As a trips file it lacks end_station_id. `bikeseg inspect city"):
        read(tmp_path, content)
    layouts = {"mine": {"kind": "trips", "columns": {"end_station_id": "ziel"}}}
    assert read(tmp_path, content, layouts=layouts).end_station_id[0] == "9"


@pytest.mark.parametrize("header", ["station_id,name,time,Räder", "station_id,name,Zeit,Räder"])
def test_readings_never_pass_for_a_station_list(tmp_path, header):
    with pytest.raises(FileRefused, match="bikes"):
        read(tmp_path, f"{header}\n" + f"7,Quay,{AT},3\n" * 5)


def test_a_file_without_a_header_is_not_quoted(tmp_path):
    with pytest.raises(FileRefused, match=r"^it has no header row with column names$"):
        read(tmp_path, f"Some Name,someone@example.org,1984,{AT}\n")


def test_a_total_below_a_list_is_no_station(tmp_path):
    rows = read(tmp_path, "station_id,name,lat,lon\n7,Quay,60,9\nTotal,,300,45\n")
    assert rows.fault.fillna("").tolist() == ["", "no station"]


@pytest.mark.parametrize(
    "data",
    [
        {"en": {"feeds": [{"name": "station_status"}]}},
        {"bikes": [{"bike_id": "a", "station_id": "7", "lat": 1}]},
    ],
)
def test_other_gbfs_feeds_are_passed_over(tmp_path, data):
    with pytest.raises(NotATable):
        read(tmp_path, json.dumps({"last_updated": SUMMER, "ttl": 0, "data": data}))


def test_a_list_of_people_is_no_list_of_stations(tmp_path):
    with pytest.raises(FileRefused, match="no layout fits"):
        read(tmp_path, "id,name,zipcode,email\n1,Some Name,02134,someone@example.org\n")
